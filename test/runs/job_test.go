package runs_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func quickRetries() millrace.JobOption {
	return millrace.JobBackoff(millrace.Backoff{Min: time.Millisecond, Max: 5 * time.Millisecond})
}

func TestADurableRunResumesFromTheCheckpointThatCommitted(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := millrace.Durable(r.Client, "import", func(ctx context.Context, values []string, cp *millrace.Checkpointer[int]) error {
			run, _ := millrace.RunFrom(ctx)
			for next := cp.State(); next < len(values); next = cp.State() {
				err := r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
					if err := errors.Join(rig.Apply(ctx, tx, rig.Event("a", values[next])), cp.Save(ctx, next+1)); err != nil || next != run.Attempt {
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
		id := rig.Enqueue(r, job, values, millrace.UniqueKey("k"), millrace.StartAfter(time.Millisecond))
		require.Equal(t, id, rig.Enqueue(r, job, nil, millrace.UniqueKey("k"), millrace.StartAt(time.Now())))
		r.Start()
		r.AwaitCount(1, "millrace_runs WHERE outcome = 'succeeded' AND failures = 3")
		require.Equal(t, values, r.Effects("a"))
	})
}

func TestAScheduleKeepsTicking(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		ticks := make(chan time.Time, 1000)
		require.NoError(t, r.Schedule("sync", "@every 100ms", func(ctx context.Context) error {
			run, _ := millrace.RunFrom(ctx)
			ticks <- run.Tick
			return nil
		}))
		r.Start()
		first, second := rig.Receive(t, ticks), rig.Receive(t, ticks)
		require.True(t, second.After(first))
		require.Zero(t, second.Sub(first)%(100*time.Millisecond))
	})
}

func TestWorkThatIgnoresItsTimeLimitKeepsItsSlot(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		calls, release := make(chan struct{}, 10), make(chan struct{})
		stubborn := millrace.FireAndForget(r.Client, "stubborn", func(context.Context, int) error {
			calls <- struct{}{}
			<-release
			return nil
		}, millrace.JobTimeout(time.Millisecond), millrace.JobConcurrency(1), quickRetries())
		other := millrace.FireAndForget(r.Client, "other", func(context.Context, int) error { return nil })
		rig.Enqueue(r, stubborn, 0)
		r.Start()
		r.AwaitCount(1, "millrace_runs WHERE failures = 1")
		for done := 1; done <= 5; done++ { // the worker goes on claiming
			rig.Enqueue(r, other, 0)
			r.AwaitCount(done, "millrace_runs WHERE outcome = 'succeeded'")
		}
		require.Len(t, calls, 1)
		close(release)
		r.AwaitCount(6, "millrace_runs WHERE outcome = 'succeeded'")
	}, func(cfg *millrace.Config) { cfg.Runs.Lease = 2 * time.Second })
}

func TestAnEnqueueThatWouldBeLostIsAnError(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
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
		r.Start()
		require.ErrorContains(t, rig.Receive(t, results), "itself holds the unique key")
		stranger := *r
		stranger.Config.Service = "other"
		require.ErrorContains(t, stranger.Replica().Command(t.Context(), again), `belongs to the service "lending"`)
	})
}
