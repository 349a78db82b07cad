package millrace_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// stockRouter returns a router and a Kafka subscriber as a service without Millrace has them.
func (r *rig) stockRouter() (*message.Router, message.Subscriber) {
	cfg := kafka.DefaultSaramaSubscriberConfig()
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: r.kafka.Addrs(), ConsumerGroup: "ledger", Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: cfg,
	}, nil)
	require.NoError(r.t, err)
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	require.NoError(r.t, err)
	return router, subscriber
}

func (r *rig) startRouter(router *message.Router) {
	ended := make(chan error, 1)
	go func() { ended <- router.Run(r.t.Context()) }()
	r.t.Cleanup(func() { assert.NoError(r.t, receive(r.t, ended)) })
}

func TestAnExistingRouterGainsTheInboxWithOneLine(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var mended atomic.Bool
		router, subscriber := r.stockRouter()
		handler := router.AddConsumerHandler("ledger", loans, subscriber, func(msg *message.Message) error {
			if string(msg.Payload) == "2" && !mended.Load() {
				return errors.New("not yet")
			}
			tx, _ := millrace.TxFrom(msg.Context())
			return apply(msg.Context(), tx, event(msg.Metadata["partitionkey"], string(msg.Payload)))
		})
		handler.AddMiddleware(r.Inbox("ledger", loans))

		events, values := series("a", 3)
		events[0].ID = "repeated"
		r.publish(append([]millrace.Event{events[0]}, events...)...)
		r.start()
		r.startRouter(router)
		r.awaitCount(2, "millrace_parked")
		require.Equal(t, values[:1], r.effects("a"))
		mended.Store(true)
		r.awaitCount(0, "millrace_parked")
		require.Equal(t, values, r.effects("a"))
		require.Equal(t, map[string][]string{loans: {"ledger"}}, r.Subscriptions())
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = cfg.Inbox.Backoff.Max })
}

// announcing tells when it has subscribed, since a GoChannel drops what is sent before.
type announcing struct {
	message.Subscriber
	announce func()
}

func (a announcing) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	defer a.announce()
	return a.Subscriber.Subscribe(ctx, topic)
}

func TestAGoChannelThatWaitsForAcksStandsInForKafka(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		channel := gochannel.NewGoChannel(gochannel.Config{BlockPublishUntilSubscriberAck: true}, nil)
		t.Cleanup(func() { assert.NoError(t, channel.Close()) })
		subscribed := make(chan struct{})
		subscriber := announcing{channel, sync.OnceFunc(func() { close(subscribed) })}
		r.cfg.Kafka.Brokers = nil
		r = r.replica(millrace.WithTransport(channel, func(string, string) (message.Subscriber, error) { return subscriber, nil }))

		var calls atomic.Int64
		r.handle(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			assert.Equal(t, string(e.Payload), strconv.FormatInt(e.Position, 10))
			if err := apply(ctx, tx, e); err != nil || calls.Add(1)%7 != 0 {
				return err
			}
			return errors.New("every seventh call fails")
		})
		r.start()
		receive(t, subscribed)
		a, values := series("a", 30)
		b, _ := series("b", 30)
		r.publish(append(a, b...)...)
		r.awaitCount(60, "effects")
		require.Equal(t, values, r.effects("a"))
		require.Equal(t, values, r.effects("b"))
	})
}
