package millracetest_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracetest"
)

// inBothModes runs test with how often it should see work that is not idempotent.
func inBothModes(t *testing.T, test func(t *testing.T, s *millracetest.Service, times int64)) {
	t.Parallel()
	t.Run("once", func(t *testing.T) { test(t, millracetest.New(t), 1) })
	t.Run("twice", func(t *testing.T) { test(t, millracetest.New(t, millracetest.Twice()), 2) })
}

func TestTwiceExposesAHandlerThatActsOutsideItsTransaction(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *millracetest.Service, times int64) {
		var charged atomic.Int64
		require.NoError(t, s.Handle("billing", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			charged.Add(1)
			return passOn("billed")(ctx, tx, e)
		}, millrace.HandlerAttempts(1)))
		events := []millrace.Event{
			{Topic: "loans", Key: "loan-1", Type: "Opened", Payload: []byte{}, Headers: map[string]string{"by": "clerk"}},
			{Topic: "loans", Key: "loan-1", Type: "Closed"},
		}
		publish(t, s, events...)
		s.Settle()
		require.Equal(t, 2*times, charged.Load())

		billed := s.Published("billed")
		require.Len(t, billed, 2, "what goes through the transaction still happens once")
		for i, e := range s.Published("loans") {
			e.ID, e.Topic = billed[i].ID, "billed"
			require.Equal(t, e, billed[i])
		}
	})
}

func TestTwiceRepeatsTheCallThatSucceedsAndNotOneThatFails(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *millracetest.Service, times int64) {
		var calls atomic.Int64
		require.NoError(t, s.Handle("billing", "loans", func(context.Context, *millrace.Tx, millrace.Event) error {
			if calls.Add(1) == 1 {
				return errors.New("busy")
			}
			return nil
		}))
		publish(t, s, event("loans", "loan-1"))
		s.Settle()
		require.Equal(t, 1+times, calls.Load())
	})
}

func TestTwiceExposesARunThatIgnoresItsIdempotencyKey(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *millracetest.Service, times int64) {
		var paid atomic.Int64
		job := millrace.FireAndForget(s.Client, "pay", func(ctx context.Context, key string) error {
			paid.Add(1)
			run, _ := millrace.RunFrom(ctx)
			return s.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				return tx.Publish(ctx, millrace.Event{ID: run.ID, Topic: "paid", Key: key, Type: "Paid"})
			})
		}, millrace.JobAttempts(1), millrace.JobCrashes(1))
		require.NoError(t, s.Handle("mail", "paid", passOn("mailed")))
		enqueue(t, s, job, millrace.UniqueKey("loan-1"))
		s.Settle()
		require.Equal(t, times, paid.Load())
		require.Len(t, s.Published("mailed"), 1, "the run's id made its two events one")
	})
}
