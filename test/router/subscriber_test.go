package router_test

import (
	"context"
	"testing"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestWithNoRouterAnAckFinishesAnEventAndANackSpendsAnAttempt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		subscriber := r.NewSubscriber("ledger", millrace.HandlerAttempts(2))
		messages, err := subscriber.Subscribe(t.Context(), rig.Loans)
		require.NoError(t, err)
		next := func(id string) *message.Message {
			msg := rig.Receive(t, messages)
			require.Equal(t, []string{id, "a", "Changed"}, []string{msg.UUID, msg.Metadata["partitionkey"], msg.Metadata["type"]})
			return msg
		}
		r.Publish(rig.Named("a", "1", "1", "2", "3")...)
		r.Start()
		first := next("1")
		r.Publish(rig.Named("a", "4")...) // which on SQLite shows that no transaction waits for the ack
		first.Ack()
		next("2").Nack()
		next("2").Nack()
		r.AwaitCount(3, rig.ParkedRows)
		r.RetryParked()
		for _, id := range []string{"2", "3", "4"} {
			next(id).Ack()
		}
		require.NoError(t, subscriber.Close())
		require.Nil(t, rig.Receive(t, messages))
		require.Zero(t, r.Count(rig.ParkedRows), "an ack just before Close was dropped")
	}, rig.RetriedByHand)
}

func TestASourceIsAckedOnlyAfterACommitOrParking(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		feed, h := make(rig.Feed), rig.FailingOn("parks")
		sent := map[string]*message.Message{"commits": message.NewMessage("commits", []byte("commits")), "parks": message.NewMessage("parks", []byte("parks"))}
		route(r, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			err := h.Handle(ctx, tx, e)
			select {
			case <-sent[e.ID].Acked():
				assert.Fail(t, "acked too early", e.ID)
			default:
			}
			return err
		}, under(middleware.InstantAck), millrace.HandlerSource(feed), millrace.HandlerAttempts(2))
		for id, rows := range map[string]string{"commits": "effects", "parks": rig.ParkedRows} {
			feed <- sent[id]
			rig.Receive(t, sent[id].Acked())
			require.Equal(t, 1, r.Count(rows))
		}
	}, rig.RetriedByHand)
}

func TestARouterWithoutThePluginDoesNotStartAndSaysWhatToWrite(t *testing.T) {
	t.Parallel()
	r, router := rig.New(t, dbtest.SQLite(t)), message.NewDefaultRouter(nil)
	handler := router.AddConsumerHandler("ledger", rig.Loans, r.NewSubscriber("ledger"), rig.AsWatermillHandler(rig.Apply))
	ended := make(chan error, 1)
	go func() { ended <- router.Run(t.Context()) }()
	select {
	case <-handler.Started():
		require.Fail(t, "the handler started")
	case err := <-ended:
		require.ErrorContains(t, err, "write router.AddPlugin(client.InboxPlugin())")
	}
	require.Empty(t, r.Subscriptions())
}

func TestAHandlerAddedAfterTheStartIsRefused(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.SQLite(t))
	router, err := message.NewRouter(message.RouterConfig{CloseTimeout: 1}, nil) // it would wait for the handler that never ran
	require.NoError(t, err)
	router.AddPlugin(r.InboxPlugin())
	ended := make(chan error, 1)
	go func() { ended <- router.Run(t.Context()) }()
	rig.Receive(t, router.Running())
	router.AddConsumerHandler("ledger", rig.Loans, r.NewSubscriber("ledger"), rig.AsWatermillHandler(rig.Apply))
	require.ErrorContains(t, router.RunHandlers(t.Context()), "add the handler before router.Run")
	require.Empty(t, r.Subscriptions())
	_ = router.Close()
	require.NoError(t, rig.Receive(t, ended))
}

func TestABadOptionOfASubscriberSaysWhatToWrite(t *testing.T) {
	t.Parallel()
	r, source := rig.New(t, dbtest.SQLite(t)), millrace.HandlerSource(make(rig.Feed))
	for remedy, opts := range map[string][]millrace.HandlerOption{
		"write router.AddMiddleware":      {millrace.HandlerMiddleware(middleware.Recoverer)},
		"pass a Watermill subscriber":     {millrace.HandlerSource(nil)},
		"leave them out":                  {source, millrace.HandlerBatch(2)},
		"set the same on your subscriber": {source, millrace.HandlerGroup("old")},
	} {
		_, err := r.Subscriber("ledger", opts...)
		require.ErrorContains(t, err, remedy)
	}
	r.Config.Kafka.Brokers = nil
	_, err := r.Replica().Subscriber("ledger")
	require.ErrorContains(t, err, "set it, or use HandlerSource")
}
