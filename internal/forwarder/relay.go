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

// publisher is where Watermill's forwarder hands each unwrapped message.
type publisher struct{ *subscriber }

func (p publisher) Publish(_ string, messages ...*message.Message) error {
	for _, msg := range messages {
		o := outcomeOf(msg)
		if p.sendChain(msg.Context(), o); o.err != nil {
			return o.err
		}
	}
	return nil
}

func (publisher) Close() error { return nil }

// collect is middleware that passes every chain on to be settled, however its message ended.
func (s *subscriber) collect(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		defer s.inFlight.Done()
		defer func() { s.outcomes <- *outcomeOf(msg) }()
		return next(msg)
	}
}
