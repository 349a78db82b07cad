package admin

import (
	"context"

	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/store"
)

// consumerStore shows and steers subscriptions.
type consumerStore interface {
	ConsumerReader
	kafka.Store
	PauseSubscription(ctx context.Context, sub store.Subscription) error
	ResumeSubscription(ctx context.Context, sub store.Subscription) error
	RemoveSubscription(ctx context.Context, sub store.Subscription) error
	MarkReset(ctx context.Context, sub store.Subscription, flags string) error
	ParkedPlaces(ctx context.Context, sub store.Subscription) ([]store.ParkedPlace, error)
	CountApplied(ctx context.Context, sub store.Subscription) (int64, error)
	ForgetEvents(ctx context.Context, sub store.Subscription) error
}

// PauseConsumer asks every replica to stop, now and after a restart. It does not wait for them.
func (o Operator) PauseConsumer(ctx context.Context, sub store.Subscription) error {
	if _, err := o.Consumer(ctx, sub); err != nil {
		return err
	}
	return o.Store.PauseSubscription(ctx, sub)
}

// ResumeConsumer ends a pause.
func (o Operator) ResumeConsumer(ctx context.Context, sub store.Subscription) error {
	if c, err := o.Consumer(ctx, sub); err != nil {
		return err
	} else if c.UnfinishedReset != "" {
		return c.halfReset()
	}
	return o.Store.ResumeSubscription(ctx, sub)
}

// RemoveConsumer forgets a subscription that no process has any more.
func (o Operator) RemoveConsumer(ctx context.Context, sub store.Subscription) error {
	if c, err := o.Consumer(ctx, sub); err != nil {
		return err
	} else if c.UnfinishedReset == forgetFlags { // if it came back, a part of its events would take effect again
		return c.halfReset()
	} else if c.Replicas > 0 {
		return refuse(store.ErrChanged, "a process still has consumer %q of topic %q: deploy the service without it first. "+
			"One that was killed counts for %s", sub.Consumer, sub.Topic, store.HeartbeatLifetime)
	}
	return o.Store.RemoveSubscription(ctx, sub)
}

func (c ConsumerStatus) halfReset() error {
	detail, remedy := c.Trouble()
	return refuse(store.ErrChanged, "%s: %s", detail, remedy)
}

// steering makes one of these an action of the console.
func steering(steer func(context.Context, store.Subscription) error) func(context.Context, Selection) (Changed, error) {
	return func(ctx context.Context, s Selection) (Changed, error) {
		return Changed{Count: 1}, steer(ctx, store.Subscription{Consumer: s.Consumer, Topic: s.Topic})
	}
}
