package millrace_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func enqueue[A any](r *rig, job *millrace.Job[A], args A, opts ...millrace.EnqueueOption) (id string) {
	r.t.Helper()
	require.NoError(r.t, r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		id, err = job.Enqueue(ctx, tx, args, opts...)
		return err
	}))
	return id
}

func quickRetries() millrace.JobOption {
	return millrace.JobBackoff(millrace.Backoff{Min: time.Millisecond, Max: 5 * time.Millisecond})
}

func TestADurableRunResumesFromTheCheckpointThatCommitted(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job := millrace.Durable(r.Client, "import", func(ctx context.Context, values []string, cp *millrace.Checkpointer[int]) error {
			run, _ := millrace.RunFrom(ctx)
			for next := cp.State(); next < len(values); next = cp.State() {
				err := r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
					if err := errors.Join(apply(ctx, tx, event("a", values[next])), cp.Save(ctx, next+1)); err != nil || next != run.Attempt {
						return err
					}
					return errors.New("interrupted")
				})
				if err != nil {
					return err
				}
			}
			return nil
		}, quickRetries())
		values := []string{"w", "x", "y", "z"}
		id := enqueue(r, job, values, millrace.UniqueKey("k"), millrace.StartAfter(time.Millisecond))
		require.Equal(t, id, enqueue(r, job, nil, millrace.UniqueKey("k"), millrace.StartAt(time.Now())))
		r.start()
		r.awaitCount(1, "millrace_runs WHERE outcome = 'succeeded' AND failures = 3")
		require.Equal(t, values, r.effects("a"))
	})
}

func TestAScheduleKeepsTicking(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		ticks := make(chan time.Time, 1000)
		require.NoError(t, r.Schedule("sync", "@every 100ms", func(ctx context.Context) error {
			run, _ := millrace.RunFrom(ctx)
			ticks <- run.Tick
			return nil
		}))
		r.start()
		first, second := receive(t, ticks), receive(t, ticks)
		require.True(t, second.After(first))
		require.Zero(t, second.Sub(first)%(100*time.Millisecond))
	})
}

func TestWorkThatIgnoresItsTimeLimitKeepsItsSlot(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		calls, release := make(chan struct{}, 10), make(chan struct{})
		stubborn := millrace.FireAndForget(r.Client, "stubborn", func(context.Context, int) error {
			calls <- struct{}{}
			<-release
			return nil
		}, millrace.JobTimeout(time.Millisecond), millrace.JobConcurrency(1), quickRetries())
		other := millrace.FireAndForget(r.Client, "other", func(context.Context, int) error { return nil })
		enqueue(r, stubborn, 0)
		r.start()
		r.awaitCount(1, "millrace_runs WHERE failures = 1")
		for done := 1; done <= 5; done++ { // the worker goes on claiming
			enqueue(r, other, 0)
			r.awaitCount(done, "millrace_runs WHERE outcome = 'succeeded'")
		}
		require.Len(t, calls, 1)
		close(release)
		r.awaitCount(6, "millrace_runs WHERE outcome = 'succeeded'")
	}, func(cfg *millrace.Config) { cfg.Runs.Lease = 2 * time.Second })
}

func TestAnEnqueueThatWouldBeLostIsAnError(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var job *millrace.Job[int]
		again := func(ctx context.Context, tx *millrace.Tx) error {
			_, err := job.Enqueue(ctx, tx, 0, millrace.UniqueKey("k"))
			return err
		}
		results := make(chan error, 10)
		job = millrace.FireAndForget(r.Client, "chain", func(ctx context.Context, _ int) error {
			results <- r.WithTx(ctx, again)
			return nil
		})
		require.NoError(t, r.Command(t.Context(), again))
		r.start()
		require.ErrorContains(t, receive(t, results), "itself holds the unique key")
		stranger := *r
		stranger.cfg.Service = "other"
		require.ErrorContains(t, stranger.replica().Command(t.Context(), again), `belongs to the service "lending"`)
	})
}
