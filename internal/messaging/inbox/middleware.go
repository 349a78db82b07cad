package inbox

import (
	"context"
	"errors"
	"maps"

	"github.com/ThreeDotsLabs/watermill/message"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

var (
	errLostContext = errors.New("millrace: middleware gave the message a context that is not derived from the message's own: " +
		"write msg.SetContext(context.WithValue(msg.Context(), ...)), and copy a message with CopyWithContext")
	errNacked = errors.New("the handler nacked the message")
)

// middleware is the inbox as Watermill middleware. It is always the innermost, so that nothing but the
// handler runs inside an event's transaction.
func middleware(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		d, found := msg.Context().Value(deliveryKey{}).(*delivery)
		if !found {
			return nil, errLostContext
		}
		return nil, d.enter(msg, next)
	}
}

// handleMessage calls a Watermill handler inside tx, and publishes what it returns. The handler gets a
// copy of msg: its ack must not come before the commit, and it may be abandoned while it still runs.
func (in *Inbox) handleMessage(ctx context.Context, tx *store.Tx, e *entry, msg *message.Message, next message.HandlerFunc) error {
	own := message.NewMessage(msg.UUID, msg.Payload)
	own.Metadata = maps.Clone(msg.Metadata) // which is much cheaper than msg.Copy
	// Middleware may have started a span, which stays the parent, or have changed the other headers.
	traced := trace.ContextWithSpan(telemetry.Extract(ctx, msg.Metadata), trace.SpanFromContext(ctx))
	err := in.call(traced, tx, in.causeOf(e), e.describe, func(ctx context.Context) error {
		own.SetContext(ctx)
		switch returned, err := next(own); {
		case err != nil:
			return err
		case !own.Ack():
			return errNacked
		case len(returned) > 0:
			return in.PublishReturned(ctx, returned)
		}
		return nil
	})
	if ctx.Err() == nil { // so it was not abandoned
		msg.Metadata = own.Metadata
	}
	return err
}

// asWatermillHandler gives fn the event as middleware has left it.
func (in *Inbox) asWatermillHandler(fn func(context.Context, messaging.Event) error) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		d, _ := msg.Context().Value(deliveryKey{}).(*delivery)
		return nil, fn(msg.Context(), messaging.DeliveredEvent(in.Topic, messaging.Amended(d.event, msg)))
	}
}
