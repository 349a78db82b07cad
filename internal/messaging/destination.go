package messaging

import (
	"context"
	"errors"

	"github.com/ThreeDotsLabs/watermill/message"

	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

var (
	// ErrUnanswered marks a send that got no verdict. The broker may be down: Probe tells.
	ErrUnanswered = errors.New("no answer from the broker")
	// ErrTopic starts the error of a send that any event of its topic would get.
	ErrTopic = errors.New("the topic is unusable")
	// ErrRefusedAlone starts the error of an event that was refused with no other in its batch.
	ErrRefusedAlone = errors.New("refused even when sent alone")
	// ErrRunRefused marks several events of which none was written, for the size or the content of any.
	ErrRunRefused = errors.New("the batch was refused")
	// ErrUntried marks a send that failed for no fault of its event.
	ErrUntried = errors.New("not tried")
)

// Destination is the publisher that a forwarder sends to: Kafka's, or a Transport.
type Destination interface {
	// Publish returns nil once the messages are safely stored, and returns soon after their context ends.
	// Several are a run of events with one key or with none, which is stored whole and in order, or not at all.
	message.Publisher
	// RunBytes is how much a run may hold, as CheckSize counts. With 0, each event goes alone.
	RunBytes() int
	// Layout is what is known of a topic, or with afresh what the broker says now. It fails as Publish would.
	// It has no partitions if the destination places the keys itself.
	Layout(ctx context.Context, topic string, afresh bool) (outboxstore.Layout, error)
	// KnownLayouts are those of the topics in use, and of those in also that exist. Only for these does it ask the broker.
	KnownLayouts(ctx context.Context, also []string) map[string]outboxstore.Layout
	// Probe fails while nothing at all can be sent.
	Probe(ctx context.Context) error
	// Ping asks what Probe does, and never disturbs the sends in flight.
	Ping(ctx context.Context) error
}

// Placement is what a Destination needs besides a message and its topic. It lies in the message's context,
// as a record's key does in watermill-kafka, because all of the metadata becomes headers.
type Placement struct {
	Key string
	// Partitions is over how many of the first partitions the key is spread, or 0 for all.
	Partitions int32
	// Alone asks for a batch of its own, since the last attempt ended with ErrRefusedAlone.
	Alone bool
}

type placementKey struct{}

// WithPlacement returns a context that carries placement.
func WithPlacement(ctx context.Context, placement Placement) context.Context {
	return context.WithValue(ctx, placementKey{}, placement)
}

// PlacementOf returns the placement in ctx, or that of an event with no key.
func PlacementOf(ctx context.Context) Placement {
	placement, _ := ctx.Value(placementKey{}).(Placement)
	return placement
}
