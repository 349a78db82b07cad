package inbox_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/internal/wait"
)

func longGrace(cfg *millrace.Config) { cfg.ShutdownGrace = time.Hour }

// slowWork takes its time, unless its context ends.
type slowWork struct {
	takes         time.Duration
	calls, cutOff atomic.Int64
}

func (w *slowWork) do(ctx context.Context) error {
	w.calls.Add(1)
	if !wait.Sleep(ctx, w.takes) {
		w.cutOff.Add(1)
	}
	return ctx.Err()
}

func (w *slowWork) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	if err := w.do(ctx); err != nil {
		return err
	}
	return rig.Apply(ctx, tx, e)
}

func (w *slowWork) awaitCall(r *rig.Rig) {
	r.Await("a call", func() bool { return w.calls.Load() > 0 })
}

// sendFirst forwards events from a replica that then stops.
func sendFirst(r *rig.Rig, events ...millrace.Event) {
	r.Publish(events...)
	stop := r.Replica().Start()
	r.AwaitCount(0, rig.PendingRows)
	stop()
}

func TestAHandlerThatWaitedForASlotHasItsWholeTimeLimit(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]millrace.HandlerOption{
		"inbox.timeout": millrace.HandlerTimeout(time.Second), "middleware": millrace.HandlerMiddleware(middleware.Timeout(2 * time.Second)),
	} {
		t.Run(name, func(t *testing.T) {
			rig.NeedsOwnPool(t, "it sets the number of slots")
			r, w := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Database.MaxConnections = 2 }), &slowWork{takes: 500 * time.Millisecond}
			const waiting = 16 // on one slot, the last waits for longer than twice the limit and its margin
			for i := range waiting {
				r.Publish(rig.Event(fmt.Sprint(i), "v"))
			}
			r.HandleLoans(w.handle, limit, millrace.HandlerConcurrency(waiting))
			r.Start()
			r.AwaitCount(waiting, "effects")
			require.Zero(t, w.cutOff.Load())
			require.NotContains(t, r.Logs.String(), "trying again")
		})
	}
}

func TestAStopLetsAHandlerFinishAndStartsNoOther(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*rig.Rig, *slowWork) (stop func()){
		"Run": func(r *rig.Rig, w *slowWork) func() {
			r.HandleLoans(w.handle)
			return r.Start()
		},
		"Close": func(r *rig.Rig, w *slowWork) func() {
			r.HandleLoans(w.handle)
			r.Start()
			return func() { require.NoError(r.T, r.Close()) }
		},
		"router": func(r *rig.Rig, w *slowWork) func() { return r.RouteLoans(w.handle) },
		"reader": func(r *rig.Rig, w *slowWork) func() {
			subscriber := r.NewSubscriber("ledger")
			messages, err := subscriber.Subscribe(r.T.Context(), rig.Loans)
			require.NoError(r.T, err)
			go func() {
				for msg := range messages {
					if w.do(msg.Context()) == nil && r.Command(msg.Context(), rig.Applying(string(msg.Payload))) == nil {
						msg.Ack()
					}
				}
			}()
			return func() { require.NoError(r.T, subscriber.Close()) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				w := &slowWork{takes: 2500 * time.Millisecond}
				sendFirst(r, rig.Named("a", "first", "second")...)
				stop := start(r.Replica(), w)
				w.awaitCall(r)
				stop()
				require.Equal(t, []string{"first"}, r.Effects("a"))
				require.EqualValues(t, 1, w.calls.Load())
				require.Equal(t, 1, r.Count("millrace_positions WHERE next_offset = 1"))
			}, longGrace)
		})
	}
}

func TestAStopLetsARoutersBatchFinish(t *testing.T) {
	r, w := rig.OnPostgres(t, longGrace), &slowWork{takes: 200 * time.Millisecond}
	events, _ := rig.Series("a", 10)
	sendFirst(r, events...)
	stop := r.RouteLoans(w.handle, millrace.HandlerBatch(10))
	r.Await("the second batch", func() bool { return w.calls.Load() > 1 })
	stop()
	require.Len(t, r.Effects("a"), int(w.calls.Load()))
}

func TestARebalanceLetsAHandlerFinish(t *testing.T) {
	r, w := rig.OnPostgres(t, longGrace), &slowWork{takes: 3 * time.Second}
	peer := r.Replica()
	r.HandleLoans(w.handle)
	peer.HandleLoans(w.handle)
	r.Publish(rig.Event("a", "first"))
	r.Start()
	w.awaitCall(r)
	peer.Start()
	r.AwaitCount(1, "effects")
	require.EqualValues(t, 1, w.calls.Load())
}

func TestAStopLetsARunFinishPastItsLeaseAndSendsWhatItPublished(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w := &slowWork{takes: rig.ShortRunLease * 3 / 2}
		job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			if err := w.do(ctx); err != nil {
				return err
			}
			return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, rig.Event("a", "mailed")) })
		}, millrace.JobConcurrency(1))
		rig.Enqueue(r, job, 1)
		rig.Enqueue(r, job, 2)
		stop := r.Start()
		w.awaitCall(r)
		stop()
		require.EqualValues(t, 1, w.calls.Load())
		require.Equal(t, 1, r.Count("millrace_runs WHERE outcome = 'succeeded' AND crashes = 0"))
		require.Equal(t, 1, r.Count("millrace_outbox WHERE sent_at IS NOT NULL"))
	}, longGrace, rig.ShortRunLeases)
}

func TestADurableRunLearnsOfAStop(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		step := &slowWork{takes: time.Millisecond}
		rig.Enqueue(r, millrace.Durable(r.Client, "import", func(ctx context.Context, _ int, cp *millrace.Checkpointer[int]) error {
			for !cp.Stopping() && step.do(ctx) == nil {
				continue
			}
			return millrace.RetryAfter(0, cp.Save(ctx, 7))
		}), 0)
		stop := r.Start()
		step.awaitCall(r)
		stop()
		require.Equal(t, 1, r.Count("millrace_runs WHERE outcome IS NULL AND checkpoint = '7' AND failures + crashes = 0"))
	}, longGrace, rig.RunsOnly)
}
