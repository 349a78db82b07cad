package millrace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/inbox"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

const maxNameBytes = 200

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

// Handle has Run call fn for each event of topic, in order within each aggregate. What fn
// writes and publishes through tx commits once per event. fn itself may run more often, so
// calls to the outside belong in a run. An event that keeps failing or panicking is parked,
// and holds up its own aggregate only.
//
// Replicas that use the same consumer name share the topic; different names each get all of it.
func (c *Client) Handle(consumerName, topic string, fn func(context.Context, *Tx, Event) error, opts ...HandlerOption) error {
	return c.subscribe(fn != nil, subscribing{consumer: consumerName, topic: topic, opts: opts}, func(in *inbox.Inbox) {
		in.HandleEach(func(ctx context.Context, e messaging.Event) error {
			tx, _ := TxFrom(ctx)
			return fn(ctx, tx, Event(e))
		})
	})
}

// HandleBatch is [Client.Handle] for a function that takes all the events of a transaction, so that
// it can write them with one statement. A batch is the events that are already waiting, up to 500
// unless [HandlerBatch] or inbox.batch says otherwise. It is never empty, holds no repeats, and has
// each aggregate's events in order.
//
// If fn fails, the batch is rolled back and split, until the event at fault is alone. Only then does
// that event spend attempts, and park. The others take effect once.
func (c *Client) HandleBatch(consumer, topic string, fn func(context.Context, *Tx, []Event) error, opts ...HandlerOption) error {
	return c.subscribe(fn != nil, subscribing{consumer: consumer, topic: topic, opts: opts, whole: true}, func(in *inbox.Inbox) {
		in.HandleBatch(func(ctx context.Context, batch []messaging.Event) error {
			events := make([]Event, len(batch))
			for i, e := range batch {
				events[i] = Event(e)
			}
			tx, _ := TxFrom(ctx)
			return fn(ctx, tx, events)
		})
	})
}

func (c *Client) subscribe(hasFunction bool, s subscribing, attach func(*inbox.Inbox)) error {
	return c.register("a handler", func() error {
		if !hasFunction {
			return errNilFunction
		}
		s.direct = c.transport != nil
		in, err := c.newInbox(s)
		if err == nil {
			attach(in.Inbox)
			if s.direct {
				in.source = c.transport
			}
			c.consumers = append(c.consumers, in)
		}
		return err
	})
}

// NewInbox returns middleware that gives one handler in the caller's own Watermill router the
// guarantees of [Client.Handle]. The handler finds its transaction with [TxFrom] and must
// return no messages. From when the router starts until Close, the client also gives it the
// parked events that fall due.
func (c *Client) NewInbox(consumer, topic string, opts ...HandlerOption) (message.HandlerMiddleware, error) {
	c.mu.Lock()
	in, err := c.newInbox(subscribing{consumer: consumer, topic: topic, opts: opts, direct: true})
	c.mu.Unlock()
	if err != nil {
		return nil, fmt.Errorf("millrace: Inbox: %w", err)
	}
	run := sync.OnceFunc(func() { c.untilClose(in.run) })
	return func(handler message.HandlerFunc) message.HandlerFunc {
		defer run()
		return in.heldWhilePaused(in.Wrap(handler))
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

// Subscriptions returns, for each topic, the sorted consumer names that [Client.Handle],
// [Client.HandleBatch] and [Client.NewInbox] have been given.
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

func (c *Client) newInbox(s subscribing) (*consumer, error) {
	sub := inboxstore.Subscription{Consumer: s.consumer, Topic: s.topic}
	if err := errors.Join(checkName("consumer name", s.consumer), messaging.CheckTopic(s.topic)); err != nil {
		return nil, err
	} else if c.inboxes[sub] != nil {
		return nil, fmt.Errorf("consumer %q already handles topic %q: choose another name", s.consumer, s.topic)
	}
	o, err := s.resolve(c.cfg.Inbox, c.telemetry.Log)
	if err != nil {
		return nil, err
	}
	group, err := c.groupOf(s, o.groupOptions)
	if err != nil {
		return nil, err
	}
	in := c.enrol(sub, group, o.startAtNewest)
	in.Inbox = inbox.New(inbox.Settings{
		Group: group, Failed: in.member.Failed, Rehearse: c.rehearse,
		Subscription: sub, Config: o.Inbox, Middleware: o.middleware, Headers: o.headers, Store: c.store, Slots: c.slots, Telemetry: c.telemetry,
		Enter: func(ctx context.Context, inner *store.Tx) context.Context {
			return c.newTx(inner, nil).enter(ctx)
		},
	})
	c.inboxes[sub] = in
	return in, nil
}

func checkName(what, name string) error {
	if name == "" || len(name) > maxNameBytes || telemetry.Printable(name, maxNameBytes) != name {
		return fmt.Errorf("the %s must be 1 to %d bytes of printable text", what, maxNameBytes)
	}
	return nil
}
