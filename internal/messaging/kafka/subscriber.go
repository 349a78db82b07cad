package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
)

// deliver passes a session's records through watermill-kafka's subscriber to events, until ctx ends.
func (s *subscription) deliver(ctx context.Context, f *fetcher, events messaging.Session) error {
	subscriber, err := wkafka.NewSubscriber(wkafka.SubscriberConfig{
		Brokers: s.Kafka.addresses(), OverwriteSaramaConfig: f.client.Config(),
		Unmarshaler: wkafka.DefaultMarshaler{}, Tracer: fedConsumer{feeds: f.feeds},
	}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	// Every message is acknowledged, since the subscriber gives a partition's next one only then.
	// That commits nothing: the subscriber is in no group.
	err = messaging.Route(ctx, subscriber, s.Subscription, func(msg *message.Message) error {
		events.Offer(msg)
		return nil
	})
	return errors.Join(err, subscriber.Close())
}

// fedConsumer takes the place of the subscriber's own consumer, which then never dials.
type fedConsumer struct {
	plainTracer
	sarama.Consumer
	feeds map[int32]*feed
}

func (c fedConsumer) WrapConsumer(own sarama.Consumer) sarama.Consumer {
	c.Consumer = own
	return c
}

func (c fedConsumer) Partitions(string) ([]int32, error) {
	return slices.Sorted(maps.Keys(c.feeds)), nil
}

func (c fedConsumer) ConsumePartition(_ string, partition int32, _ int64) (sarama.PartitionConsumer, error) {
	return fedPartition{records: c.feeds[partition].out}, nil
}

// fedPartition has the two methods that the subscriber calls.
type fedPartition struct {
	sarama.PartitionConsumer
	records <-chan *sarama.ConsumerMessage
}

func (p fedPartition) Messages() <-chan *sarama.ConsumerMessage { return p.records }

func (fedPartition) Close() error { return nil }
