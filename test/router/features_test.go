package router_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/messaging/kafka"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracetest"
)

func TestARouterMaySubscribeBeforeOrAfterRun(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		stop := r.RouteLoans(rig.Apply)
		r.Start()
		r.Publish(rig.Named("a", "1", "2")...)
		awaitEffects(r, "a", "1", "2")
		stop()
		require.Empty(t, r.Subscriptions())

		r.Publish(rig.Named("a", "2", "3")...)
		r.RouteLoans(rig.Apply)
		awaitEffects(r, "a", "1", "2", "3")
	})
}

func TestARoutersHandlerRunsConcurrentlyOnOnePartitionAndKeepsEachKeysOrder(t *testing.T) {
	r, keys := rig.OnPostgres(t, rig.Roomy), []string{"a", "b", "c"}
	createTopics(r, "payments")
	var arrived atomic.Int32
	met, router := make(chan struct{}), r.NewRouter()
	router.AddConsumerHandler("ledger", "payments", r.NewSubscriber("ledger", millrace.HandlerConcurrency(len(keys))), func(msg *message.Message) error {
		if int(arrived.Add(1)) == len(keys) {
			close(met)
		}
		select {
		case <-met:
			return rig.AsWatermillHandler(rig.Apply)(msg)
		case <-msg.Context().Done():
			return msg.Context().Err()
		}
	})
	r.StartRouter(router)
	for _, key := range keys {
		events, _ := rig.Series(key, 10)
		for i := range events {
			events[i].Topic = "payments"
		}
		r.Publish(events...)
	}
	r.Start()
	for _, key := range keys {
		awaitEffects(r, key, rig.Numbers(1, 10)...)
	}
	require.NotContains(t, r.Logs.String(), "a handler failed")
}

func TestARoutersHandlerGetsBatchesAndOnlyTheEventAtFaultParks(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var batched atomic.Bool
		h, passed := rig.FailingOn("30"), new(sync.Map)
		events, values := rig.Series("a", 30)
		r.Publish(events...)
		r.Start()
		r.AwaitCount(0, rig.PendingRows)
		route(r, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			_, seen := passed.LoadAndDelete(e.ID)
			assert.True(t, seen, "the event did not pass through the middleware")
			batched.CompareAndSwap(false, sharesTransaction(ctx, r, tx, "a"))
			return h.Handle(ctx, tx, e)
		}, under(middleware.NewIgnoreErrors([]error{rig.ErrBroken}).Middleware, before(func(msg *message.Message) { passed.Store(msg.UUID, true) })), millrace.HandlerBatch(50))
		r.AwaitCount(1, rig.ParkedRows)
		require.Equal(t, values[:29], r.Effects("a"))
		require.True(t, batched.Load())
	}, rig.RetriedByHand)
}

func TestAnOperatorSeesTheLagOfARoutersHandlerAndCanPauseAndResetIt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		operator, ledger := r.Operator(), inboxstore.Subscription{Consumer: "ledger", Topic: rig.Loans}
		operator.Config.Kafka = r.Config.Kafka
		awaitState := func(holds func(admin.ConsumerStatus) bool) {
			r.Await("the consumer's state", func() bool {
				status, err := operator.Consumer(t.Context(), ledger)
				return err == nil && holds(status)
			})
		}
		r.RouteLoans(rig.Apply)
		r.Start()
		r.Publish(rig.Named("a", "1")...)
		awaitEffects(r, "a", "1")

		require.NoError(t, operator.PauseConsumer(t.Context(), ledger))
		awaitState(func(c admin.ConsumerStatus) bool { return c.Paused && c.Stopping == 0 })
		r.Publish(rig.Named("a", "2", "3")...)
		awaitState(func(c admin.ConsumerStatus) bool { return c.LagKnown && c.Lag == 2 })
		require.Equal(t, []string{"1"}, r.Effects("a"))

		_, err := operator.ResetConsumer(t.Context(), admin.ResetRequest{Subscription: ledger, To: kafka.Oldest, Forget: true})
		require.NoError(t, err)
		require.NoError(t, operator.ResumeConsumer(t.Context(), ledger))
		awaitEffects(r, "a", "1", "1", "2", "3")
	})
}

func TestATraceAndACorrelationIDGoThroughARouterToTheMessagesThatItReturns(t *testing.T) {
	t.Parallel()
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	r := rig.New(t, dbtest.SQLite(t)).Replica(millrace.WithTracerProvider(provider))
	createTopics(r, "next")
	router, arrived := r.NewRouter(), make(chan context.Context, 1)
	router.AddMiddleware(middleware.CorrelationID, before(func(msg *message.Message) {
		ctx, span := provider.Tracer("test").Start(msg.Context(), "middleware")
		span.End()
		msg.SetContext(ctx)
	}))
	router.AddHandler("ledger", rig.Loans, r.NewSubscriber("ledger"), "next", r.Publisher(keyIn("")), func(*message.Message) ([]*message.Message, error) {
		return message.Messages{message.NewMessage("", nil)}, nil
	})
	router.AddConsumerHandler("last", "next", r.NewSubscriber("last"), func(msg *message.Message) error {
		arrived <- msg.Context()
		return nil
	})
	stopRouter, stop := r.StartRouter(router), r.Start()
	require.NoError(t, r.Command(millrace.WithCorrelationID(t.Context(), "order-7"), func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, rig.Event("a", "1"))
	}))
	ctx := rig.Receive(t, arrived)
	stopRouter()
	stop()

	require.Equal(t, "order-7", millrace.CorrelationID(ctx))
	spans, ancestry := map[trace.SpanID]sdktrace.ReadOnlySpan{}, []string{}
	for _, span := range recorder.Ended() {
		spans[span.SpanContext().SpanID()] = span
	}
	for span := spans[trace.SpanContextFromContext(ctx).SpanID()]; span != nil; span = spans[span.Parent().SpanID()] {
		ancestry = slices.Insert(ancestry, 0, span.Name())
	}
	require.Equal(t, []string{"command", "send loans", "middleware", "process loans", "send next", "middleware", "process next"}, ancestry)
}

func TestReturnedMessagesCommitWithTheHandlersWorkUnderTheirPublishersKey(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		createTopics(r, "next")
		r.Exec("CREATE TABLE people (id integer PRIMARY KEY, parent integer REFERENCES people DEFERRABLE INITIALLY DEFERRED)")
		feed, router := make(rig.Feed), r.NewRouter()
		router.AddMiddleware(middleware.Duplicator)
		router.AddHandler("idle", "other", make(rig.Feed), "next", r.Publisher(keyIn("partitionkey")), message.PassthroughHandler)
		router.AddHandler("ledger", rig.Loans, r.NewSubscriber("ledger", millrace.HandlerSource(feed)), "next", r.Publisher(keyIn("account")),
			func(msg *message.Message) (returned []*message.Message, err error) {
				if tx, _ := millrace.TxFrom(msg.Context()); msg.UUID == "refused at its commit" {
					err = rig.ExecIn(msg.Context(), tx, "INSERT INTO people VALUES (1, 2)")
				}
				next := msg.Copy()
				next.Metadata["account"] = "account-7"
				return message.Messages{next}, err
			})
		r.StartRouter(router)
		for _, value := range []string{"1", "1", "2", "refused at its commit"} {
			require.NoError(t, feed.Deliver(t.Context(), "a", value))
		}
		r.Start()
		r.AwaitCount(0, rig.PendingRows)
		require.Equal(t, map[string][]string{"account-7": {"1", "2"}}, rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), "next")))
	}, rig.RetriedByHand)
}

func TestHandlersOfAnotherSubscriberAreLeftAlone(t *testing.T) {
	t.Parallel()
	r, feeds, forwarded := rig.New(t, dbtest.SQLite(t)), map[string]rig.Feed{}, make(sink, 100)
	router := r.NewRouter()
	for i, name := range rig.Numbers(1, 20) { // a router starts its handlers in any order
		feeds[name] = make(rig.Feed)
		if i%2 == 0 {
			router.AddConsumerHandler(name, rig.Loans, r.NewSubscriber(name, millrace.HandlerSource(feeds[name])), rig.AsWatermillHandler(rig.Apply))
			continue
		}
		router.AddHandler(name, rig.Loans, feeds[name], "next", forwarded, func(msg *message.Message) ([]*message.Message, error) {
			_, inside := millrace.TxFrom(msg.Context())
			assert.False(t, inside)
			return message.Messages{msg}, nil
		})
	}
	r.StartRouter(router)
	for _, feed := range feeds {
		require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
		require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
	}
	require.Len(t, r.Effects("a"), 10)
	require.Len(t, forwarded, 20)
}

func TestSettleAwaitsARouterAndTwiceRepeatsItsHandler(t *testing.T) {
	t.Parallel()
	for times, opts := range map[int32][]millracetest.Option{1: nil, 2: {millracetest.Twice()}} {
		s := millracetest.New(t, opts...)
		r, calls := rig.Around(t, s.Client), new(atomic.Int32)
		router, publisher := r.NewRouter(), s.Publisher(keyIn("partitionkey"))
		router.AddHandler("billing", rig.Loans, r.NewSubscriber("billing"), "billed", publisher, func(msg *message.Message) ([]*message.Message, error) {
			calls.Add(1)
			return message.Messages{msg.Copy()}, nil
		})
		router.AddHandler("mail", "billed", r.NewSubscriber("mail"), "mailed", publisher, message.PassthroughHandler)
		ended := make(chan error, 1)
		go func() { ended <- router.Run(t.Context()) }()
		r.Publish(rig.Named("a", "1", "2")...)
		s.Settle()
		require.Len(t, s.Published("mailed"), 2)
		require.Equal(t, 2*times, calls.Load())
		require.NoError(t, router.Close())
		require.NoError(t, rig.Receive(t, ended))
	}
}
