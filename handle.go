package millrace

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/messaging"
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
	return c.subscribe(fn != nil, subscribing{consumer: consumerName, topic: topic, opts: opts}, func(in *consumer) {
		in.HandleEach(func(ctx context.Context, e messaging.Event) error {
			tx, _ := TxFrom(ctx)
			return fn(ctx, tx, Event(e))
		}, in.middleware)
	})
}

// HandleBatch is [Client.Handle] for a function that takes all the events of a transaction, so that
// it can write them with one statement. A batch is the events that are already waiting, up to 500
// unless [HandlerBatch] or inbox.batch says otherwise. It is never empty, holds no repeats, and has
// each aggregate's events in order.
//
// If fn fails, the batch is rolled back and split, until the event at fault is alone. Only then does
// that event spend attempts, and park. The others take effect once.
//
// The call has one time limit and one set of database settings. What it publishes does not inherit the
// events' traces or correlation ids: to pass an id on, copy the header "correlation_id".
func (c *Client) HandleBatch(consumerName, topic string, fn func(context.Context, *Tx, []Event) error, opts ...HandlerOption) error {
	return c.subscribe(fn != nil, subscribing{consumer: consumerName, topic: topic, opts: opts, by: batchFunction}, func(in *consumer) {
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

func (c *Client) subscribe(hasFunction bool, s subscribing, attach func(*consumer)) error {
	return c.register("a handler", func() error {
		if !hasFunction {
			return errNilFunction
		}
		in, err := c.newInbox(s)
		if err == nil {
			attach(in)
			c.consumers = append(c.consumers, in)
		}
		return err
	})
}

// Subscriptions returns, for each topic, the sorted consumer names that [Client.Handle],
// [Client.HandleBatch] and the open subscriptions of a [Client.Subscriber] have been given.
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

func checkName(what, name string) error {
	if name == "" || len(name) > maxNameBytes || telemetry.Printable(name, maxNameBytes) != name {
		return fmt.Errorf("the %s must be 1 to %d bytes of printable text", what, maxNameBytes)
	}
	return nil
}
