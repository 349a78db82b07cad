package admin

import (
	"context"

	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// PauseConsumer asks every replica to stop, now and after a restart. It does not wait for them.
func (o Operator) PauseConsumer(ctx context.Context, sub inboxstore.Subscription) error {
	if _, err := o.Consumer(ctx, sub); err != nil {
		return err
	}
	return consumerstore.PauseSubscription(ctx, o.Store, sub)
}

// ResumeConsumer ends a pause.
func (o Operator) ResumeConsumer(ctx context.Context, sub inboxstore.Subscription) error {
	if c, err := o.Consumer(ctx, sub); err != nil {
		return err
	} else if c.UnfinishedReset != "" {
		return c.halfReset()
	}
	return consumerstore.ResumeSubscription(ctx, o.Store, sub)
}

// RemoveConsumer forgets a subscription that no process has any more.
func (o Operator) RemoveConsumer(ctx context.Context, sub inboxstore.Subscription) error {
	if c, err := o.Consumer(ctx, sub); err != nil {
		return err
	} else if c.isHalfForgotten() { // if it came back, a part of its events would take effect again
		return c.halfReset()
	} else if c.Replicas > 0 {
		return refuse(store.ErrChanged, "a process still has consumer %q of topic %q: deploy the service without it first. "+
			"One that was killed counts for %s", sub.Consumer, sub.Topic, consumerstore.HeartbeatLifetime)
	}
	return consumerstore.RemoveSubscription(ctx, o.Store, sub)
}

func (c ConsumerStatus) halfReset() error {
	detail, remedy := c.Trouble()
	return refuse(store.ErrChanged, "%s: %s", detail, remedy)
}

// steering makes one of these an action of the console.
func steering(steer func(context.Context, inboxstore.Subscription) error) func(context.Context, Selection) (Changed, error) {
	return func(ctx context.Context, s Selection) (Changed, error) {
		return Changed{Count: 1}, steer(ctx, inboxstore.Subscription{Consumer: s.Consumer, Topic: s.Topic})
	}
}
