package databases

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func (r *rig) publish(events ...millrace.Event) {
	r.t.Helper()
	require.NoError(r.t, r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, events...) }))
}

func event(key string, payload []byte) millrace.Event {
	return millrace.Event{Topic: "loans", Key: key, Type: "Changed", Payload: payload, Headers: map[string]string{"by": "Åse"}}
}

func TestEventsAreSentParkedAndAppliedInOrder(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		var mended atomic.Bool
		require.NoError(t, r.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if e.Key == "a" && !mended.Load() {
				return errors.New("not yet")
			}
			return record(ctx, tx, fmt.Sprintf("%s%d:%x:%t:%s", e.Key, e.Position, e.Payload, e.Payload == nil, e.Headers["by"]))
		}, millrace.HandlerAttempts(2)))
		r.kafka.LoseNextAck()
		r.publish(event("a", []byte{0, 0xff}), event("a", nil), event("a", []byte{}), event("b", []byte{1}))
		r.start()
		r.await("3", "SELECT count(*) FROM millrace_parked")
		r.await("b1:01:false:Åse", entries)
		r.await("true", "SELECT max(attempts) > 2 FROM millrace_parked")
		mended.Store(true)
		r.await("b1:01:false:Åse a1:00ff:false:Åse a2::true:Åse a3::false:Åse", entries)
		r.await("0", "SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL")
	})
}

func TestAHandlerWhoseConnectionIsLostSpendsNoAttempt(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		var calls atomic.Int64
		require.NoError(t, r.Handle("ledger", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if calls.Add(1) == 1 {
				_, err := tx.ExecContext(ctx, "SELECT pg_terminate_backend(pg_backend_pid())")
				return err
			}
			return record(ctx, tx, e.Key)
		}, millrace.HandlerAttempts(1)))
		r.publish(event("a", nil))
		r.start()
		r.await("a", entries)
		r.await("false", "SELECT is_called FROM millrace_parked_seq_seq")
	})
}

func TestARunResumesFromItsCheckpointAndKeepsItsLease(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		job := millrace.Durable(r.Client, "count", func(ctx context.Context, to int, cp *millrace.Checkpointer[int]) error {
			for n := cp.State() + 1; n <= to; n++ {
				if run, _ := millrace.RunFrom(ctx); n == 2 && run.Attempt == 1 {
					return errors.New("once")
				}
				if err := r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
					return errors.Join(record(ctx, tx, fmt.Sprint(n)), cp.Save(ctx, n))
				}); err != nil {
					return err
				}
			}
			return awaitRenewal(ctx, r)
		})
		for range 2 {
			require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				_, err := job.Enqueue(ctx, tx, 3, millrace.UniqueKey("one"), millrace.StartAt(time.Now()))
				return err
			}))
		}
		r.start()
		r.await("succeeded 1", "SELECT string_agg(outcome || ' ' || failures, ',') FROM millrace_runs")
		r.await("1 2 3", entries)
	})
}

func awaitRenewal(ctx context.Context, r *rig) error {
	var first, now time.Time
	for ; !now.After(first); time.Sleep(20 * time.Millisecond) {
		if err := r.DB().QueryRowContext(ctx, "SELECT locked_until FROM millrace_runs").Scan(&now); err != nil {
			return err
		}
		if first.IsZero() {
			first = now
		}
	}
	return nil
}

func TestAScheduleTicks(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.Schedule("report", "@every 100ms", func(context.Context) error { return nil }))
		r.start()
		r.await("true", "SELECT count(*) >= 2 FROM millrace_runs WHERE outcome = 'succeeded'")
	})
}

func TestARepeatedRequestHasOneEffect(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		repeatable, err := r.NewIdempotent(func(*http.Request) string { return "bank" })
		require.NoError(t, err)
		handler := repeatable(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			err := r.Command(req.Context(), func(ctx context.Context, tx *millrace.Tx) error { return record(ctx, tx, "paid") })
			fmt.Fprint(w, "error: ", err)
		}))
		for range 2 {
			request, answer := httptest.NewRequest(http.MethodPost, "/payments", nil), httptest.NewRecorder()
			request.Header.Set("Idempotency-Key", "payment-1")
			handler.ServeHTTP(answer, request)
			require.Equal(t, "error: <nil>", answer.Body.String())
		}
		r.await("paid", entries)
	})
}

func TestAConflictRunsACommandAgain(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, r *rig) {
		calls := 0
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			if calls++; calls > 1 {
				return nil
			}
			_, err := tx.ExecContext(ctx, "DO $$ BEGIN RAISE serialization_failure; END $$")
			return err
		}))
		require.Equal(t, 2, calls)
	})
}
