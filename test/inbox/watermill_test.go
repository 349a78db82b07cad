package inbox_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// stockSubscriber returns a Kafka subscriber as a service without Millrace has it.
func stockSubscriber(r *rig.Rig) message.Subscriber {
	cfg := kafka.DefaultSaramaSubscriberConfig()
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: r.Kafka.Addrs(), ConsumerGroup: "ledger", Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: cfg,
	}, nil)
	require.NoError(r.T, err)
	r.T.Cleanup(func() { assert.NoError(r.T, subscriber.Close()) })
	return subscriber
}

func TestAnExistingRouterGainsTheInboxAndKeepsItsSubscriber(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var mended atomic.Bool
		router, subscriber := r.NewRouter(), r.NewSubscriber("ledger", millrace.HandlerSource(stockSubscriber(r)))
		router.AddConsumerHandler("ledger", rig.Loans, subscriber, func(msg *message.Message) error {
			if string(msg.Payload) == "2" && !mended.Load() {
				return errors.New("not yet")
			}
			tx, _ := millrace.TxFrom(msg.Context())
			return rig.Apply(msg.Context(), tx, rig.Event(msg.Metadata["partitionkey"], string(msg.Payload)))
		})

		events, values := rig.Series("a", 3)
		events[0].ID = "repeated"
		r.Publish(append([]millrace.Event{events[0]}, events...)...)
		r.Start()
		r.StartRouter(router)
		r.AwaitCount(2, "millrace_parked")
		require.Equal(t, values[:1], r.Effects("a"))
		mended.Store(true)
		r.AwaitCount(0, "millrace_parked")
		require.Equal(t, values, r.Effects("a"))
		require.Equal(t, map[string][]string{rig.Loans: {"ledger"}}, r.Subscriptions())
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
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		channel := gochannel.NewGoChannel(gochannel.Config{BlockPublishUntilSubscriberAck: true}, nil)
		t.Cleanup(func() { assert.NoError(t, channel.Close()) })
		subscribed := make(chan struct{})
		subscriber := announcing{channel, sync.OnceFunc(func() { close(subscribed) })}
		r.Config.Kafka.Brokers = nil
		r = r.Replica(millrace.WithTransport(channel, func(string, string) (message.Subscriber, error) { return subscriber, nil }))

		var calls atomic.Int64
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			assert.Equal(t, string(e.Payload), strconv.FormatInt(e.Position, 10))
			if err := rig.Apply(ctx, tx, e); err != nil || calls.Add(1)%7 != 0 {
				return err
			}
			return errors.New("every seventh call fails")
		})
		r.Start()
		rig.Receive(t, subscribed)
		a, values := rig.Series("a", 30)
		b, _ := rig.Series("b", 30)
		r.Publish(append(a, b...)...)
		r.AwaitCount(60, "effects")
		require.Equal(t, values, r.Effects("a"))
		require.Equal(t, values, r.Effects("b"))
	})
}
