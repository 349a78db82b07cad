package millracetest_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracetest"
)

func TestDeliveredEventsTakeEffectOnceAndAreNotTheServicesOwn(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *millracetest.Service) {
		var calls, position atomic.Int64
		require.NoError(t, s.Handle("orders", "payments", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			calls.Add(1)
			position.Store(e.Position)
			return passOn("paid")(ctx, tx, e)
		}))
		paid := millrace.Event{Key: "order-1", Type: "Paid", Payload: []byte{}, Headers: map[string]string{"by": "card"}}
		sent := paid
		sent.ID, sent.Topic = "payment-1", "payments"
		s.Deliver(sent, sent, event("payments", "order-1"))
		s.Settle()
		s.RequirePublished("paid", paid, millrace.Event{Type: "Changed"})
		require.Nil(t, s.Published("paid")[1].Payload)
		s.RequirePublished("payments")
		require.EqualValues(t, 4, calls.Load())
		require.EqualValues(t, 3, position.Load())
	}, millracetest.Twice())
}

func TestDeliverNamesAnInvalidEvent(t *testing.T) {
	w := &watched{T: t}
	s := millracetest.New(w)
	require.Contains(t, w.failureOf(func() { s.Deliver(millrace.Event{Topic: "payments"}) }), "event 1 of 1: field Type is required")
}
