package millrace

import (
	"context"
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
	member *control.Member
	prune  func()           // starts the client's one loop that forgets old rows
	source messaging.Source // nil if a router of the user's feeds the inbox
}

// enrol gives a subscription its heartbeat and, if it has a group, its Kafka source.
func (c *Client) enrol(sub inboxstore.Subscription, group string, startAtNewest bool) *consumer {
	member := control.New(control.Settings{Subscription: sub, Group: group, Store: c.store, Telemetry: c.telemetry, Closed: c.lifetime.Done()})
	if group == "" {
		return &consumer{member: member, prune: c.pruneInbox}
	}
	source := kafka.Source{Kafka: c.kafka, Group: group, Failed: member.Failed, Telemetry: c.telemetry, Store: c.store}
	if startAtNewest {
		source.StartAfter = sync.OnceValue(time.Now)
	}
	member.Gauge = source.Gauge(sub)
	return &consumer{member: member, prune: c.pruneInbox, source: source}
}

// run works until ctx ends, except while an operator has paused the consumer.
func (c *consumer) run(ctx context.Context) {
	c.prune()
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { c.member.UnlessPaused(ctx, c.Maintain) })
	if c.source == nil {
		c.member.SetConsuming(true) // a router cannot be asked
	} else {
		loops.Go(func() {
			c.member.UnlessPaused(ctx, func(ctx context.Context) {
				messaging.Consume(ctx, c.source, c.Subscription, c.Inbox, c.member, c.Telemetry)
			})
		})
	}
	c.member.Keep(ctx)
}

// heldWhilePaused keeps a message of the user's own subscriber waiting, and so unacknowledged.
func (c *consumer) heldWhilePaused(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		_, leave, err := c.member.Admit(msg.Context())
		if err != nil {
			return nil, err
		}
		defer leave()
		return next(msg)
	}
}
