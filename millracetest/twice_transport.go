package millracetest

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

const sendTimeout = 10 * time.Second

// deliverTwice puts Millrace's own Kafka client behind a transport, where deliveries can be repeated.
func deliverTwice(t testing.TB, cfg millrace.Config, log *slog.Logger) []millrace.Option {
	cluster := kafka.Cluster{Service: cfg.Service, Config: config.Default().Kafka}
	cluster.Config.Brokers, cluster.Config.MaxMessageBytes = cfg.Kafka.Brokers, cfg.Kafka.MaxMessageBytes
	destination := cluster.Destination(sendTimeout)
	t.Cleanup(destination.Close)
	source := kafka.Source{Kafka: cluster, Telemetry: telemetry.New(cfg.Service, log, noop.NewTracerProvider())}
	subscribe := func(consumer, _ string) (message.Subscriber, error) {
		return repeater{source: source, consumer: consumer}, nil
	}
	return []millrace.Option{millrace.WithTransport(publisher{destination}, subscribe), millrace.WithTracerProvider(interrupter{})}
}

type publisher struct{ destination messaging.Destination }

func (p publisher) Publish(topic string, messages ...*message.Message) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), sendTimeout)
	defer cancel()
	for _, msg := range messages {
		key := msg.Metadata["partitionkey"]
		delete(msg.Metadata, "partitionkey")
		err = errors.Join(err, p.destination.Send(ctx, messaging.Record{Topic: topic, Key: key, Message: msg}))
	}
	return err
}

func (publisher) Close() error { return nil }

// repeater is a subscriber that delivers each message first doomed, and then for good.
type repeater struct {
	source   messaging.Source
	consumer string
}

func (r repeater) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	out := make(chan *message.Message)
	go func() {
		defer close(out) // which the client reports, and answers by subscribing again
		_ = r.source.Consume(ctx, store.Subscription{Consumer: r.consumer, Topic: topic}, func(msg *message.Message) ([]*message.Message, error) {
			doomed, release := doom(msg.Context())
			defer release()
			_ = deliver(msg.Context(), out, copyWith(doomed, msg)) // it is meant to fail
			return nil, deliver(msg.Context(), out, copyWith(msg.Context(), msg))
		}, func() {})
	}()
	return out, nil
}

func (repeater) Close() error { return nil }

func copyWith(ctx context.Context, msg *message.Message) *message.Message {
	twin := msg.Copy()
	twin.SetContext(ctx)
	return twin
}

func deliver(ctx context.Context, out chan<- *message.Message, msg *message.Message) error {
	select {
	case out <- msg:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-msg.Acked():
		return nil
	case <-msg.Nacked():
		return errors.New("the delivery was interrupted")
	case <-ctx.Done():
		return ctx.Err()
	}
}
