package messaging

import (
	"context"
	"errors"
	"time"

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

// Part is a piece of a subscription's work that fails and recovers by itself.
type Part int

// Where several parts fail, the first of them tells most.
const (
	Reaching Part = iota // any of Kafka's brokers
	Subscribing
	Handling
	Saving // positions
	Fetching
	Measuring // the lag
	PartCount
)

// Health is told how a subscription fares.
type Health interface {
	SetConsuming(consuming bool)
	// Report takes the outcome of a try. An error holds until the same part reports nil.
	Report(part Part, err error)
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
			return 0, err // which is no failure now
		} else if err == nil {
			err = errors.New("the subscriber closed")
		}
		if failures++; time.Since(started) > time.Minute {
			failures = 1
		}
		health.Report(Subscribing, err)
		return ConsumeBackoff(failures), err
	})
}

// GroupID is the default name of a subscription's consumer group. No topic has a colon, so no two share one.
func GroupID(sub inboxstore.Subscription) string { return sub.Consumer + ":" + sub.Topic }

// LoopName names one of a subscription's loops in an alarm.
func LoopName(verb string, sub inboxstore.Subscription) string {
	return verb + " " + sub.Consumer + " of " + sub.Topic
}
