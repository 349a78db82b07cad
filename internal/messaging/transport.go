package messaging

import (
	"context"
	"errors"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/wait"
)

var (
	// ErrUnanswered marks a send that got no verdict. The broker may be down: Probe tells.
	ErrUnanswered = errors.New("no answer from the broker")
	// ErrTopic starts the error of a send that any event of its topic would get.
	ErrTopic = errors.New("the topic is unusable")
	// ErrRefusedAlone starts the error of an event that was refused with no other in its batch.
	ErrRefusedAlone = errors.New("refused even when sent alone")
	// ErrRunRefused marks several records of which none was written, for the size or the content of any.
	ErrRunRefused = errors.New("the batch was refused")
	// ErrUntried marks a send that failed for no fault of its event.
	ErrUntried = errors.New("not tried")
)

// Record is a message on its way to a topic.
type Record struct {
	Topic, Key string
	Message    *message.Message
	// Bytes is the size that CheckSize gives it.
	Bytes int
	// RefusedAlone says that the last attempt ended with ErrRefusedAlone.
	RefusedAlone bool
}

// Destination is where a forwarder sends.
type Destination interface {
	// Send returns nil once the records are safely stored, and returns soon after ctx ends. Several
	// are a run of one aggregate's events, which is stored whole and in order, or not at all.
	Send(ctx context.Context, run ...Record) error
	// RunBytes is how much a run may hold, as CheckSize counts. With 0, each record goes alone.
	RunBytes() int
	// Probe fails while nothing at all can be sent.
	Probe(ctx context.Context) error
	// Ping asks what Probe does, and never disturbs the sends in flight.
	Ping(ctx context.Context) error
	// Close is called after the last Send has returned.
	Close()
}

// Transport stands in for Kafka with a publisher and subscribers that the user owns.
type Transport struct {
	Publisher message.Publisher
	Subscribe func(consumer, topic string) (message.Subscriber, error)
}

// Send implements Destination.
func (t Transport) Send(ctx context.Context, run ...Record) error {
	record := run[0]
	msg := record.Message.Copy() // one that can be acked
	delete(msg.Metadata, metadataKey)
	if record.Key != "" {
		msg.Metadata[metadataKey] = record.Key
	}
	// The message may outlive the send, as it does in a GoChannel.
	msg.SetContext(context.WithoutCancel(ctx))
	return wait.Call(ctx, func(context.Context) error { return t.Publisher.Publish(record.Topic, msg) })
}

// RunBytes implements Destination. A Watermill publisher may store a part of what it is given.
func (Transport) RunBytes() int { return 0 }

// Probe implements Destination. A Watermill publisher cannot be asked, so each event backs off alone.
func (Transport) Probe(context.Context) error { return nil }

// Ping implements Destination.
func (Transport) Ping(context.Context) error { return nil }

// Close implements Destination.
func (Transport) Close() {}
