package millrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging/inbox"
	"github.com/millrace/millrace/internal/wait"
)

// Subscriber returns a Watermill subscriber with all that [Client.Handle] has: order, parking, concurrency,
// batches, lag, pause and reset. A subscription starts at once, whether or not [Client.Run] has. A
// parked event comes again through the same channel. The metadata "partitionkey" and "type" are an
// event's Key and Type. Each handler of a topic needs a subscriber with a consumer name of its own.
//
// A router that reads it needs [Client.InboxPlugin]. If you read the channel yourself, an ack finishes an
// event and a nack spends an attempt. Your work is then in no transaction of Millrace's, so a crash can
// repeat it, and two replicas can both get a parked event.
func (c *Client) Subscriber(consumer string, opts ...HandlerOption) (message.Subscriber, error) {
	s := &subscriber{client: c, asked: subscribing{consumer: consumer, opts: opts, by: watermillCode}}
	o, err := c.resolve(s.asked)
	if err = cmp.Or(checkName("consumer name", consumer), err, c.checkSource(o.transport)); err != nil {
		return nil, fmt.Errorf("millrace: Subscriber: %w", err)
	}
	s.open, s.close = context.WithCancel(context.Background())
	return s, nil
}

// InboxPlugin gives the inbox to each of a router's handlers that a [Client.Subscriber] feeds. The inbox
// lies inside all other middleware, in whatever order that was added. It opens a transaction for each
// call, which the handler finds with [TxFrom], so that a failed call leaves nothing behind.
//
// Messages that a handler returns enter the outbox in that transaction, and neither middleware nor
// publisher decorators see them. That handler's publisher must be a [Client.Publisher].
//
// Only a commit or parking finishes an event. One that middleware keeps from its handler comes again, and
// raises an alarm if that lasts. Add all handlers before the router runs: a later one is refused.
func (c *Client) InboxPlugin() message.RouterPlugin {
	c.mu.Lock()
	defer c.mu.Unlock()
	plugged := new(atomic.Pointer[message.Router])
	c.routers = append(c.routers, plugged)
	return func(router *message.Router) error {
		plugged.Store(router)
		inbox.Plug(router)
		return nil
	}
}

// awaitsRouter reports whether a router that was given the plugin has yet to subscribe.
func (c *Client) awaitsRouter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.routers, func(plugged *atomic.Pointer[message.Router]) bool {
		router := plugged.Load()
		return router == nil || !router.IsRunning()
	})
}

type subscriber struct {
	client *Client
	asked  subscribing
	open   context.Context // ends at Close
	close  context.CancelFunc
	// running is added to under the client's lock, and only while open lasts.
	running sync.WaitGroup
}

func (s *subscriber) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	messages := make(chan *message.Message)
	if err := s.start(ctx, topic, messages); err != nil {
		return nil, fmt.Errorf("millrace: subscribe: %w", err)
	}
	return messages, nil
}

func (s *subscriber) start(ctx context.Context, topic string, messages chan<- *message.Message) error {
	routed, err := inbox.JoinRouter(ctx)
	if err != nil {
		return err
	}
	c, asked := s.client, s.asked
	asked.topic = topic
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetime.Err() != nil || s.open.Err() != nil {
		return errors.New("the subscriber or its client is closed")
	}
	in, err := c.newInbox(asked)
	if err != nil {
		return err
	}
	in.DeliverTo(messages, routed)
	ctx, release := wait.Either(ctx, s.open)
	ended := make(chan struct{})
	in.awaitIfStopping = func() {
		if ctx.Err() != nil || c.lifetime.Err() != nil {
			<-ended
		}
	}
	serving, endServing := context.WithCancel(context.WithoutCancel(ctx))
	c.background.Go(func() { c.store.KeepSpare(serving) })
	s.running.Add(1)
	c.background.Go(func() {
		defer endServing()
		defer s.running.Done()
		defer close(messages) // last, so that a reader who sees this may subscribe again
		defer close(ended)
		defer release()
		defer context.AfterFunc(c.lifetime, release)()
		in.run(ctx)
		in.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.inboxes, in.Subscription)
	})
	return nil
}

// Close ends the subscriptions, and waits for them. Handlers in flight have shutdown_grace to finish.
func (s *subscriber) Close() error {
	s.client.mu.Lock()
	s.close()
	s.client.mu.Unlock()
	s.running.Wait()
	return nil
}

// String is the name that a router's logs and metrics show.
func (*subscriber) String() string { return "millrace.Subscriber" }
