package millrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/inbox"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

const maxNameBytes = 200

// HandlerOption overrides the inbox settings for one handler.
type HandlerOption func(*handlerOptions)

type handlerOptions struct{ config.Inbox }

// HandlerAttempts overrides inbox.attempts.
func HandlerAttempts(attempts int) HandlerOption {
	return func(o *handlerOptions) { o.Attempts = attempts }
}

// HandlerTimeout overrides inbox.timeout.
func HandlerTimeout(limit time.Duration) HandlerOption {
	return func(o *handlerOptions) { o.Timeout = limit }
}

// Permanent marks err as one that trying again cannot mend: the event parks, or the run
// fails, at once. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, messaging.ErrPermanent} }

// consumer is a handler that Run subscribes.
type consumer struct {
	inbox   *inbox.Inbox
	handler message.HandlerFunc
}

type eventKey struct{}

// Handle has Run call fn for each event of topic, in order within each aggregate. What fn
// writes and publishes through tx commits once per event. fn itself may run more often, so
// calls to the outside belong in a run. An event that keeps failing or panicking is parked,
// and holds up its own aggregate only.
//
// Replicas that use the same consumer name share the topic; different names each get all of it.
func (c *Client) Handle(consumerName, topic string, fn func(context.Context, *Tx, Event) error, opts ...HandlerOption) error {
	return c.register("a handler", func() error {
		if fn == nil {
			return errNilFunction
		}
		in, err := c.newInbox(consumerName, topic, opts)
		if err != nil {
			return err
		}
		handler := in.Middleware(func(msg *message.Message) ([]*message.Message, error) {
			ctx := msg.Context()
			tx, _ := TxFrom(ctx)
			event, _ := ctx.Value(eventKey{}).(Event)
			return nil, fn(ctx, tx, event)
		})
		c.consumers = append(c.consumers, consumer{inbox: in, handler: handler})
		return nil
	})
}

// NewInbox returns middleware that gives one handler in the caller's own Watermill router the
// guarantees of [Client.Handle]. The handler finds its transaction with [TxFrom] and must
// return no messages. From when the router starts until Close, the client also gives it the
// parked events that fall due.
func (c *Client) NewInbox(consumer, topic string, opts ...HandlerOption) (message.HandlerMiddleware, error) {
	c.mu.Lock()
	in, err := c.newInbox(consumer, topic, opts)
	c.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("millrace: Inbox: %w", err)
	}
	maintain := sync.OnceFunc(func() { c.untilClose(in.Maintain) })
	return func(handler message.HandlerFunc) message.HandlerFunc {
		defer maintain()
		return in.Middleware(handler)
	}, nil
}

// Inbox is [Client.NewInbox] with no error: with a bad argument, every message fails with the reason.
func (c *Client) Inbox(consumer, topic string, opts ...HandlerOption) message.HandlerMiddleware {
	middleware, err := c.NewInbox(consumer, topic, opts...)
	if err == nil {
		return middleware
	}
	c.telemetry.Log.Error("an inbox is unusable", "error", err)
	stall := c.telemetry.Stalls.Watch("an unusable inbox")
	return func(message.HandlerFunc) message.HandlerFunc {
		return func(*message.Message) ([]*message.Message, error) {
			stall.Failed(err)
			return nil, err
		}
	}
}

// Subscriptions returns, for each topic, the sorted consumer names that [Client.Handle] and
// [Client.Inbox] have been given.
func (c *Client) Subscriptions() map[string][]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	consumers := map[string][]string{}
	for sub := range c.inboxes {
		consumers[sub.Topic] = append(consumers[sub.Topic], sub.Consumer)
		slices.Sort(consumers[sub.Topic])
	}
	return consumers
}

func (c *Client) newInbox(consumer, topic string, opts []HandlerOption) (*inbox.Inbox, error) {
	sub, o := store.Subscription{Consumer: consumer, Topic: topic}, handlerOptions{c.cfg.Inbox}
	for _, opt := range opts {
		opt(&o)
	}
	if err := errors.Join(checkName("consumer name", consumer), messaging.CheckTopic(topic)); err != nil {
		return nil, err
	}
	switch {
	case o.Attempts < 1 || o.Timeout <= 0:
		return nil, errors.New("HandlerAttempts and HandlerTimeout must be above zero")
	case c.inboxes[sub]:
		return nil, fmt.Errorf("consumer %q already handles topic %q: choose another name", consumer, topic)
	}
	c.inboxes[sub] = true
	return &inbox.Inbox{
		Subscription: sub, Store: c.store, Config: o.Inbox, Telemetry: c.telemetry,
		Enter: func(ctx context.Context, inner *store.Tx, e messaging.Event) context.Context {
			return (&Tx{client: c, inner: inner}).enter(context.WithValue(ctx, eventKey{}, Event(e)))
		},
	}, nil
}

func checkName(what, name string) error {
	if name == "" || len(name) > maxNameBytes || telemetry.Printable(name, maxNameBytes) != name {
		return fmt.Errorf("the %s must be 1 to %d bytes of printable text", what, maxNameBytes)
	}
	return nil
}
