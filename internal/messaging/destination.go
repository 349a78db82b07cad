package messaging

import (
	"context"
	"errors"

	"github.com/ThreeDotsLabs/watermill/message"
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
	// Several are a run of one aggregate's events, which is stored whole and in order, or not at all.
	message.Publisher
	// RunBytes is how much a run may hold, as CheckSize counts. With 0, each event goes alone.
	RunBytes() int
	// Probe fails while nothing at all can be sent.
	Probe(ctx context.Context) error
	// Ping asks what Probe does, and never disturbs the sends in flight.
	Ping(ctx context.Context) error
}

// Placement is what a Destination needs besides a message and its topic. It lies in the message's context,
// as a record's key does in watermill-kafka, because all of the metadata becomes headers.
type Placement struct {
	Key string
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
