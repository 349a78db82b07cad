package millrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/control"
	"github.com/millrace/millrace/internal/messaging/inbox"
	"github.com/millrace/millrace/internal/messaging/kafka"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// consumer joins the parts of one subscription.
type consumer struct {
	*inbox.Inbox
	member     *control.Member
	prune      func() // starts the client's one loop that forgets old rows
	middleware []message.HandlerMiddleware
	source     messaging.Source
	// awaitIfStopping is a subscriber's, whose stop is not that of Run. It is set under the client's lock.
	awaitIfStopping func()
}

// newInbox registers a subscription. The caller holds mu.
func (c *Client) newInbox(s subscribing) (*consumer, error) {
	sub := inboxstore.Subscription{Consumer: s.consumer, Topic: s.topic}
	if err := errors.Join(checkName("consumer name", s.consumer), messaging.CheckTopic(s.topic)); err != nil {
		return nil, err
	} else if c.inboxes[sub] != nil {
		return nil, fmt.Errorf("consumer %q already handles topic %q: choose another name", s.consumer, s.topic)
	}
	o, err := c.resolve(s)
	if err != nil {
		return nil, err
	}
	group, err := c.groupOf(sub, o)
	if err != nil {
		return nil, err
	}
	if o.transport != nil && (o.Concurrency > 0 || o.Batch > 1) {
		c.telemetry.Log.Warn("inbox.concurrency and inbox.batch are ignored under HandlerSource and WithTransport, where each event has a transaction of its own",
			"consumer", s.consumer, "topic", s.topic)
		o.Concurrency, o.Batch = 0, 1
	}
	in := c.enrol(sub, group, o)
	if in.middleware = o.middleware; o.transport != nil {
		in.source = o.transport
	}
	in.Inbox = inbox.New(inbox.Settings{
		Subscription: sub, Group: group, Report: in.member.Report, Config: o.Inbox, Headers: o.headers, AllowGaps: o.allowGaps,
		Store: c.store, Routine: c.routine, Slots: c.slots, Telemetry: c.telemetry, Rehearse: c.rehearse, PublishReturned: c.publishReturned,
		Enter: c.enterHandler, Grace: c.cfg.ShutdownGrace, Hunt: c.engine.Hunt,
	})
	c.inboxes[sub] = in
	return in, nil
}

// enrol gives a subscription its heartbeat and, if it has a group, its Kafka source.
func (c *Client) enrol(sub inboxstore.Subscription, group string, o handlerOptions) *consumer {
	member := control.New(control.Settings{Subscription: sub, Group: group, AllowGaps: o.allowGaps, Store: c.store, Routine: c.routine, Telemetry: c.telemetry})
	if group == "" {
		return &consumer{member: member, prune: c.pruneInbox}
	}
	source := kafka.Source{Kafka: c.kafka, Group: group, AllowGaps: o.allowGaps, Report: member.Report, Telemetry: c.telemetry, Store: c.store, Routine: c.routine}
	if o.startAtNewest {
		source.StartAfter = sync.OnceValue(time.Now)
	}
	member.Gauge = source.Gauge(sub)
	return &consumer{member: member, prune: c.pruneInbox, source: source}
}

// run works until ctx ends, except while an operator has paused the consumer. It then lets its handlers finish.
func (c *consumer) run(ctx context.Context) {
	c.prune()
	var heart, loops sync.WaitGroup
	beating, quit := context.WithCancel(context.WithoutCancel(ctx))
	heart.Go(func() { c.member.Keep(beating) })
	loops.Go(func() { c.member.UnlessPaused(ctx, c.Maintain) })
	loops.Go(func() {
		c.member.UnlessPaused(ctx, func(ctx context.Context) {
			messaging.Consume(ctx, c.source, c.Subscription, c.Inbox, c.member, c.Telemetry)
		})
	})
	loops.Wait()
	quit()
	heart.Wait()
	c.Wait()
}

// groupOf returns the group of a new subscription, or none if the subscriber is the user's.
func (c *Client) groupOf(sub inboxstore.Subscription, o handlerOptions) (string, error) {
	if o.transport != nil {
		return "", nil
	}
	group := cmp.Or(o.group, messaging.GroupID(sub))
	for _, other := range c.inboxes {
		if other.Topic == sub.Topic && other.Group == group {
			return "", fmt.Errorf("consumers %q and %q would share group %q, and each get only some of the events of topic %q", other.Consumer, sub.Consumer, group, sub.Topic)
		}
	}
	return group, nil
}

// checkSource fails if a consumer would have nothing to read from. Its transport is nil for Kafka.
func (c *Client) checkSource(transport *messaging.Transport) error {
	if transport == nil && len(c.cfg.Kafka.Brokers) == 0 {
		return errors.New("kafka.brokers is empty, but a handler needs it: set it, or use HandlerSource")
	} else if transport != nil && transport.Subscribe == nil {
		return errors.New("WithTransport has no subscribers, but there are handlers")
	}
	return nil
}
