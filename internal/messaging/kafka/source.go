package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// leaveGrace is how long a stopping consumer has to commit its offsets and leave its group.
const leaveGrace = 3 * time.Second

// Source is the consumer group of one subscription.
type Source struct {
	Kafka Cluster
	Group string
	// StartAfter, if set, returns the time of its first call. A new consumer passes over the records up to then.
	StartAfter func() time.Time
	// Failed is told of the errors that are retried inside Consume.
	Failed         func(error)
	Telemetry      *telemetry.Telemetry
	Store          *store.Store
	InboxRetention time.Duration
}

// Consume implements messaging.Source.
func (s Source) Consume(ctx context.Context, sub inboxstore.Subscription, receiver messaging.Receiver, consuming func()) error {
	if s.StartAfter != nil {
		s.StartAfter()
	}
	if err := s.Kafka.EnsureTopic(ctx, sub.Topic, s.Kafka.Config.SessionTimeout); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	connections, cut := wait.Outlive(ctx, leaveGrace)
	defer cut()
	defer end(nil)
	trouble := &trouble{watch: s.Telemetry.Stalls.Watch(messaging.LoopName("fetch", sub)), quiet: s.readTimeout() + 2*messaging.LongestBackoff}
	defer trouble.watch.Passed()
	stay := &subscription{
		Source: s, Subscription: sub, receiver: receiver, trouble: trouble, end: end, consuming: consuming,
		log: s.Telemetry.Log.With("consumer", sub.Consumer, "topic", sub.Topic), saves: s.Telemetry.Stalls.Watch(messaging.LoopName("positions", sub)),
		takes: s.Telemetry.Stalls.Watch(messaging.LoopName("positions", sub)),
	}
	defer stay.saves.Passed()
	defer stay.takes.Passed()
	if err := stay.open(ctx); err != nil {
		return err
	}
	defer stay.close()
	err := stay.attend(ctx, s.groupConfig(connections, stay.self))
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return err
}
