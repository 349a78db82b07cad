package millracetest_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/millracetest"
)

func onBothDatabases(t *testing.T, test func(t *testing.T, s *millracetest.Service), opts ...millracetest.Option) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, millracetest.New(t, opts...)) })
	t.Run("postgres", func(t *testing.T) {
		test(t, millracetest.New(t, append(opts, millracetest.Postgres(dbtest.Postgres(t)))...))
	})
}

func publishIn(t *testing.T, s *millracetest.Service, d time.Duration, e millrace.Event) (id string) {
	t.Helper()
	require.NoError(t, s.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		id, err = tx.PublishAt(ctx, time.Now().Add(d), e)
		return err
	}))
	return id
}

func TestADelayedEventWaitsForAdvancesThatAddUpToItsDelay(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		require.NoError(t, s.Handle("expiry", "deadlines", passOn("expired")))
		for before := range 2 { // time.Now is still the present after an Advance
			publishIn(t, s, 15*time.Minute, event("deadlines", "order-1"))
			s.Settle()
			s.Advance(10 * time.Minute)
			require.Len(t, s.Published("deadlines"), before)
			s.Advance(5 * time.Minute)
			require.Len(t, s.Published("expired"), before+1)
		}
		publishIn(t, s, 0, event("deadlines", "order-1"))
		s.Settle()
		require.Len(t, s.Published("expired"), 3)
	})
}

func TestAdvanceLetsAnEarlierRunCallOffALaterDeadline(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		id := publishIn(t, s, 15*time.Minute, event("deadlines", "order-1"))
		publishIn(t, s, 15*time.Minute, event("deadlines", "order-2"))
		enqueue(t, s, millrace.FireAndForget(s.Client, "pay", func(ctx context.Context, _ string) error {
			return s.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				_, err := tx.CancelPublish(ctx, "deadlines", id)
				return err
			})
		}), millrace.StartAfter(5*time.Minute))
		s.Advance(20 * time.Minute)
		s.RequirePublished("deadlines", millrace.Event{Key: "order-2"})
	}, millracetest.Twice())
}

func TestAdvanceKeepsBackoffsAndSettleHurriesThem(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		var tries atomic.Int64
		enqueue(t, s, millrace.FireAndForget(s.Client, "charge", func(context.Context, string) error {
			if tries.Add(1) < 30 {
				return errors.New("busy")
			}
			return nil
		}, millrace.JobAttempts(30), millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour})))
		s.Advance(0)
		require.EqualValues(t, 1, tries.Load())
		s.Advance(4 * time.Hour)
		require.InDelta(t, 7, tries.Load(), 2, "a backoff is jittered down to half")
		s.Settle()
		require.EqualValues(t, 30, tries.Load())
	})
}

func TestAdvanceTakesEachTickOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		var uneven, interval atomic.Int64
		count := func(n *atomic.Int64) func(context.Context) error {
			return func(context.Context) error {
				n.Add(1)
				return nil
			}
		}
		require.NoError(t, s.Schedule("uneven", "7 9,10 * * *", count(&uneven), millrace.ScheduleSkipMissed()))
		require.NoError(t, s.Schedule("interval", "@every 10h", count(&interval)))
		for range 8 {
			s.Advance(6 * time.Hour)
		}
		require.EqualValues(t, 4, uneven.Load())
		require.EqualValues(t, 4, interval.Load())
	})
}

func TestAdvanceRetriesAParkedEvent(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		var mended atomic.Bool
		require.NoError(t, s.Handle("billing", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if !mended.Load() {
				return errors.New("broken")
			}
			return passOn("billed")(ctx, tx, e)
		}, millrace.HandlerAttempts(1)))
		publish(t, s, event("loans", "loan-1"), event("loans", "loan-1"))
		s.Advance(0)
		mended.Store(true)
		s.Advance(59 * time.Minute)
		require.Empty(t, s.Published("billed"))
		s.Advance(time.Minute)
		require.Len(t, s.Published("billed"), 2)
	}, millracetest.Configure(func(cfg *millrace.Config) { cfg.Inbox.RetryParked = time.Hour }))
}

func TestAdvanceEndsTheOutboxsBackoff(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		require.NoError(t, s.Handle("billing", "loans", passOn("billed")))
		publish(t, s, event("loans", "loan-1"))
		_, err := s.DB().ExecContext(t.Context(), "UPDATE millrace_outbox SET attempts = 1, next_attempt_at = $1",
			time.Now().UTC().Add(10*time.Minute).Format("2006-01-02T15:04:05.000Z"))
		require.NoError(t, err)
		s.Advance(9 * time.Minute)
		require.Empty(t, s.Published("billed"))
		s.Advance(time.Minute)
		require.Len(t, s.Published("billed"), 1)
	})
}

func TestAdvanceExpiresAnIdempotencyKey(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		served := 0
		repeatable, err := s.NewIdempotent(func(*http.Request) string { return "clerk" })
		require.NoError(t, err)
		api := repeatable(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served++ }))
		for _, want := range []int{1, 1, 2} {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/orders", nil)
			request.Header.Set("Idempotency-Key", "order-1")
			api.ServeHTTP(httptest.NewRecorder(), request)
			require.Equal(t, want, served)
			s.Advance(13 * time.Hour)
		}
	})
}

func TestAdvanceRefusesToGoBack(t *testing.T) {
	w := &watched{T: t}
	s := millracetest.New(w)
	require.Contains(t, w.failureOf(func() { s.Advance(-time.Second) }), "Advance(-1s): time cannot go back")
}

func TestRetryAfterWaitsForAdvance(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		var tries atomic.Int64
		enqueue(t, s, millrace.FireAndForget(s.Client, "charge", func(context.Context, string) error {
			if tries.Add(1) <= 3 {
				return millrace.RetryAfter(10*time.Minute, errors.New("too many requests"))
			}
			return nil
		}))
		s.Settle()
		require.EqualValues(t, 1, tries.Load())
		s.Advance(29 * time.Minute)
		require.EqualValues(t, 3, tries.Load())
		s.Advance(time.Minute)
		require.EqualValues(t, 4, tries.Load())
	})
}

func TestAFailureHookIsRetriedAndAwaited(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		var refusals atomic.Int64
		require.NoError(t, s.Handle("orders", "declined", passOn("undone")))
		job := millrace.FireAndForget(s.Client, "charge", func(context.Context, string) error { return errors.New("no funds") },
			millrace.JobAttempts(1))
		job.OnFailure(func(ctx context.Context, tx *millrace.Tx, loan string, _ error) error {
			if refusals.Add(-1) >= 0 {
				return errors.New("not now")
			}
			return tx.Publish(ctx, event("declined", loan))
		})

		refusals.Store(2)
		enqueue(t, s, job)
		require.ErrorContains(t, s.TrySettle(t.Context()), "failed and compensated: no funds")
		require.Len(t, s.Published("undone"), 1)

		refusals.Store(7)
		enqueue(t, s, job)
		require.ErrorContains(t, s.TrySettle(t.Context()), "its failure hook fails: not now")
		s.Advance(24 * time.Hour)
		require.Len(t, s.Published("undone"), 2)
	})
}

func TestASubscriberOfAFailureHooksDomainEventIsAwaited(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		type undone struct{}
		entered, proceed := make(chan struct{}), make(chan struct{})
		defer close(proceed)
		millrace.On(s.Client, func(context.Context, undone) error {
			close(entered)
			<-proceed
			return nil
		})
		job := millrace.FireAndForget(s.Client, "charge", func(context.Context, string) error { return errors.New("no funds") },
			millrace.JobAttempts(1))
		job.OnFailure(func(_ context.Context, tx *millrace.Tx, _ string, _ error) error { return millrace.Raise(tx, undone{}) })
		enqueue(t, s, job)
		ended, end := context.WithCancel(t.Context())
		end()
		require.Error(t, s.TrySettle(ended)) // it starts the service
		<-entered
		require.ErrorContains(t, s.TrySettle(ended), "has not returned")
	})
}

func TestARunThatFailedAsItWasCancelledIsNotAwaitedForItsHook(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		job := millrace.FireAndForget(s.Client, "charge", func(context.Context, string) error { return nil })
		job.OnFailure(func(context.Context, *millrace.Tx, string, error) error { return nil })
		enqueue(t, s, job)
		_, err := s.DB().ExecContext(t.Context(), "UPDATE millrace_runs SET outcome = 'failed', finished_at = created_at, cancelled_at = created_at")
		require.NoError(t, err)
		ended, end := context.WithCancel(t.Context())
		end()
		require.Regexp(t, `"charge": failed$`, s.TrySettle(ended))
		s.Advance(time.Hour)
	})
}
