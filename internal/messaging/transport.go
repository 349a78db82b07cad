package messaging

import (
	"context"

	"github.com/ThreeDotsLabs/watermill/message"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/wait"
)

// Transport stands in for Kafka with a publisher and subscribers that the user owns.
type Transport struct {
	Publisher message.Publisher
	Subscribe func(consumer, topic string) (message.Subscriber, error)
}

// Publish implements Destination. The key goes into the metadata, where Watermill's other publishers look for it.
func (t Transport) Publish(topic string, messages ...*message.Message) error {
	for _, ours := range messages {
		ctx, msg := ours.Context(), ours.Copy() // one that can be acked
		delete(msg.Metadata, metadataKey)
		if key := PlacementOf(ctx).Key; key != "" {
			msg.Metadata[metadataKey] = key
		}
		// The message may outlive the send, as it does in a GoChannel.
		msg.SetContext(context.WithoutCancel(ctx))
		if err := wait.Call(ctx, func(context.Context) error { return t.Publisher.Publish(topic, msg) }); err != nil {
			return err
		}
	}
	return nil
}

// RunBytes implements Destination. A Watermill publisher may store a part of what it is given.
func (Transport) RunBytes() int { return 0 }

// Layout implements Destination. The user's publisher places the keys.
func (Transport) Layout(context.Context, string, bool) (outboxstore.Layout, error) {
	return outboxstore.Layout{}, nil
}

// KnownLayouts implements Destination.
func (Transport) KnownLayouts(context.Context, []string) map[string]outboxstore.Layout { return nil }

// Probe implements Destination. A Watermill publisher cannot be asked, so each event backs off alone.
func (Transport) Probe(context.Context) error { return nil }

// Ping implements Destination.
func (Transport) Ping(context.Context) error { return nil }

// Close implements Destination. The user closes the publisher.
func (Transport) Close() error { return nil }
