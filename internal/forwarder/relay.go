package forwarder

import (
	"context"
	"errors"

	"github.com/ThreeDotsLabs/watermill/message"
)

// One message carries a whole chain through Watermill's forwarder, which starts a goroutine
// and decodes an envelope for each. The rows travel in the message's context: JSON would copy
// each payload twice, and a nack could not bring an error back.

type outcomeKey struct{}

var errUnsent = errors.New("the relay did not pass the row on")

// wrap returns the message that Watermill's forwarder expects. ctx ends at shutdown.
func wrap(ctx context.Context, o *outcome) *message.Message {
	head := &o.chain.Rows[0]
	// A legal topic needs no escaping.
	msg := message.NewMessage(head.ID, []byte(`{"destination_topic":"`+head.Topic+`"}`))
	msg.SetContext(context.WithValue(ctx, outcomeKey{}, o))
	return msg
}

func outcomeOf(msg *message.Message) *outcome { return msg.Context().Value(outcomeKey{}).(*outcome) }

// Subscribe makes the loop the subscriber of Watermill's forwarder, for one subscription.
func (l *loop) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	go l.run()
	return l.messages, nil
}

// Publish makes it the publisher too.
func (l *loop) Publish(_ string, messages ...*message.Message) error {
	for _, msg := range messages {
		l.sendChain(msg.Context(), outcomeOf(msg))
	}
	return nil
}

func (*loop) Close() error { return nil }

// collect is middleware that passes every chain on to be settled, however its message ended.
func (l *loop) collect(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		defer func() { l.outcomes <- *outcomeOf(msg) }()
		return next(msg)
	}
}
