package inbox

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/wait"
)

// directWatched allows for a subscriber that delivers several messages at once.
const directWatched = 16

var errReturnedMessages = fmt.Errorf("%w: the handler returned messages, which would leave after the commit and could be lost: "+
	"publish them through millrace.TxFrom(msg.Context())", messaging.ErrPermanent)

// directDeliveries is the state of messages from a user's own subscriber. Nothing can hold its
// offsets back, so each message is acknowledged only after its commit.
type directDeliveries struct {
	first   *firstTries
	wrapped atomic.Bool
	route   atomic.Pointer[string] // the router's name for the handler
}

// Wrap is the inbox as Watermill middleware.
func (in *Inbox) Wrap(next message.HandlerFunc) message.HandlerFunc {
	h := &handler{each: func(ctx context.Context, d inboxstore.Delivery) error {
		msg := messaging.DeliveredMessage(ctx, in.Topic, d)
		switch returned, err := next(msg); {
		case err != nil:
			return err
		case len(returned) > 0:
			return errReturnedMessages
		case !msg.Ack():
			return errors.New("the handler nacked the message")
		}
		return nil
	}}
	if in.direct.wrapped.Swap(true) {
		in.handler.Store(nil) // until a message shows which is the right one
	} else {
		in.handler.Store(h)
	}
	misuse := in.watch()
	return func(msg *message.Message) ([]*message.Message, error) {
		if err := in.checkRoute(msg.Context()); err != nil {
			misuse.Failed(err)
			return nil, err
		}
		in.handler.CompareAndSwap(nil, h)
		return nil, in.Receive(msg)
	}
}

// checkRoute catches an inbox on several handlers, where each would swallow the others' events.
func (in *Inbox) checkRoute(ctx context.Context) error {
	name, topic := message.HandlerNameFromCtx(ctx), message.SubscribeTopicFromCtx(ctx)
	if topic != "" && topic != in.Topic {
		return fmt.Errorf("millrace: the inbox of topic %q is on a handler of topic %q: give each handler its own Inbox", in.Topic, topic)
	}
	if in.direct.route.CompareAndSwap(nil, &name); *in.direct.route.Load() != name {
		return fmt.Errorf("millrace: handlers %q and %q share one inbox: give each its own consumer name", *in.direct.route.Load(), name)
	}
	return nil
}

// Receive implements messaging.Receiver.
func (in *Inbox) Receive(msg *message.Message) error {
	ctx, e := msg.Context(), in.entryOf(msg)
	e.values, e.attempts = nil, in.unfinished.take(e.identity)
	for {
		v := in.receive(ctx, []*entry{e}, in.direct.first)
		if v.done {
			return nil
		} else if !wait.Sleep(ctx, v.rest) {
			in.unfinished.keep(e)
			return ctx.Err()
		}
	}
}
