package messaging

import (
	"context"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// LongestBackoff bounds ConsumeBackoff.
const LongestBackoff = 2 * time.Second

// ConsumeBackoff is the rest before a subscription tries its source again.
func ConsumeBackoff(failures int) time.Duration {
	return wait.Backoff{Min: 100 * time.Millisecond, Max: LongestBackoff}.After(failures)
}

// Health is told how a subscription fares.
type Health interface {
	SetConsuming(consuming bool)
	Failed(err error)
}

// Consume keeps receiver subscribed until ctx ends, through any outage of the source.
func Consume(ctx context.Context, source Source, sub inboxstore.Subscription, receiver Receiver, health Health, t *telemetry.Telemetry) {
	loop := t.Loop(LoopName("consume", sub), "cannot consume; trying again", "consumer", sub.Consumer, "topic", sub.Topic)
	failures := 0 // the loop's own count ends as soon as events can flow, however briefly
	loop.Repeat(ctx, nil, func() (time.Duration, error) {
		started := time.Now()
		err := source.Consume(ctx, sub, receiver, func() {
			loop.Clear()
			health.SetConsuming(true)
		})
		health.SetConsuming(false)
		if ctx.Err() != nil {
			return 0, nil
		} else if err == nil {
			err = errors.New("the subscriber closed")
		}
		if failures++; time.Since(started) > time.Minute {
			failures = 1
		}
		health.Failed(err)
		return ConsumeBackoff(failures), err
	})
}

// Route runs a Watermill router of one handler until the subscription ends.
func Route(ctx context.Context, subscriber message.Subscriber, sub inboxstore.Subscription, handler message.NoPublishHandlerFunc) error {
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A router whose own call to Subscribe fails leaks a goroutine.
	messages, err := wait.Get(ctx, func(ctx context.Context) (<-chan *message.Message, error) {
		return subscriber.Subscribe(ctx, sub.Topic)
	})
	if err != nil {
		return err
	}
	router.AddConsumerHandler(sub.Consumer, sub.Topic, subscribed(messages), handler)
	return router.Run(ctx)
}

// EndWith makes msg's context also end when ctx does, until release.
func EndWith(ctx context.Context, msg *message.Message) (release func()) {
	own := msg.Context()
	joined, cancel := context.WithCancel(own)
	stop := context.AfterFunc(ctx, cancel)
	if ctx.Err() != nil {
		cancel()
	}
	msg.SetContext(joined)
	return func() {
		stop()
		cancel()
		msg.SetContext(own)
	}
}

// subscribed hands an open subscription to a router, which then cannot close its subscriber.
type subscribed <-chan *message.Message

func (s subscribed) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	return s, nil
}

func (subscribed) Close() error { return nil }

// GroupID is the default name of a subscription's consumer group. No topic has a colon, so no two share one.
func GroupID(sub inboxstore.Subscription) string { return sub.Consumer + ":" + sub.Topic }

// LoopName names one of a subscription's loops in an alarm.
func LoopName(verb string, sub inboxstore.Subscription) string {
	return verb + " " + sub.Consumer + " of " + sub.Topic
}
