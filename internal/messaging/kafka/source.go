package kafka

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// leaveGrace is how long a stopping consumer has to commit its offsets and leave its group.
const leaveGrace = 3 * time.Second

var errFetch = errors.New("a partition cannot be fetched: see `millrace doctor`")

// Store is what a subscription needs of the database.
type Store interface {
	Identity(ctx context.Context) (string, error)
	Positions(ctx context.Context, sub store.Subscription) (map[int32]store.Position, error)
	TakePositions(ctx context.Context, sub store.Subscription, takeovers []store.Takeover) error
	SavePositions(ctx context.Context, sub store.Subscription, moved []store.Position) error
	RaiseWarning(ctx context.Context, warning store.Warning) error
}

// Source is a source with a consumer group for each subscription.
type Source struct {
	Kafka          Cluster
	Telemetry      *telemetry.Telemetry
	Store          Store
	InboxRetention time.Duration
}

// Consume implements messaging.Source.
func (s Source) Consume(ctx context.Context, sub store.Subscription, receiver messaging.Receiver, consuming func()) error {
	if err := s.Kafka.EnsureTopic(ctx, sub.Topic, s.Kafka.Config.SessionTimeout); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	connections, cut := wait.Outlive(ctx, leaveGrace)
	defer cut()
	defer end(nil)
	cfg := s.config(connections)
	trouble := &trouble{watch: s.Telemetry.Stalls.Watch(messaging.LoopName("fetch", sub)), quiet: cfg.Net.ReadTimeout + 2*messaging.LongestBackoff}
	defer trouble.watch.Passed()
	cfg.Consumer.Retry.BackoffFunc = func(failures int) time.Duration {
		if failures > 1 { // one is routine, as when a leader moves
			trouble.note(errFetch)
		}
		return messaging.ConsumeBackoff(failures)
	}
	stay := &subscription{
		Source: s, Subscription: sub, receiver: receiver, trouble: trouble, end: end, consuming: consuming,
		log: s.Telemetry.Log.With("consumer", sub.Consumer, "topic", sub.Topic), saves: s.Telemetry.Stalls.Watch(messaging.LoopName("positions", sub)),
	}
	defer stay.saves.Passed()
	if err := stay.open(ctx, s.Kafka.Config.SessionTimeout); err != nil {
		return err
	}
	defer stay.close()
	cfg.Consumer.Group.Member.UserData = stay.self.userData()
	watcher := &subscriberWatcher{log: s.Telemetry.Quiet, sub: sub, trouble: trouble}
	subscriber, err := wkafka.NewSubscriber(wkafka.SubscriberConfig{
		Brokers: s.Kafka.Config.Brokers, ConsumerGroup: messaging.GroupID(sub), OverwriteSaramaConfig: cfg,
		Unmarshaler: wkafka.DefaultMarshaler{}, Tracer: stay,
	}, watcher)
	if err != nil {
		return err
	}
	err = errors.Join(messaging.Route(ctx, subscriber, sub, stay.offer), subscriber.Close())
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	} else if last := watcher.lastError.Load(); last != nil {
		return *last
	}
	return err
}

func (s Source) config(ctx context.Context) *sarama.Config {
	session := s.Kafka.Config.SessionTimeout
	rebalance := max(session, 5*time.Second) // handlers are cancelled, so members rejoin promptly
	// A join is answered only when the rebalance is over, so reads must outlast one.
	cfg := s.Kafka.ClientConfig(ctx, rebalance+2*time.Second)
	cfg.Consumer.Group.Session.Timeout = session
	cfg.Consumer.Group.Heartbeat.Interval = min(session/5, time.Second)
	cfg.Consumer.Group.Rebalance.Timeout = rebalance
	cfg.Consumer.Group.Rebalance.Retry.Backoff = 250 * time.Millisecond
	cfg.Consumer.Group.ResetInvalidOffsets = false // the session ends instead, and the next one counts the loss
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	cfg.Consumer.IsolationLevel = sarama.ReadCommitted
	cfg.Consumer.Return.Errors = true
	cfg.Metadata.Retry.Max = 2
	cfg.ChannelBufferSize = 8 // counts records of any size; readAhead counts bytes
	return cfg
}

// subscriberWatcher is the subscriber's logger, its only report of trouble.
type subscriberWatcher struct {
	watermill.NopLogger
	log       *slog.Logger
	sub       store.Subscription
	trouble   *trouble
	lastError atomic.Pointer[error]
}

func (w *subscriberWatcher) Error(_ string, err error, _ watermill.LogFields) {
	w.lastError.Store(&err)
	w.trouble.note(err)
	w.log.Warn("Kafka consumer error", "consumer", w.sub.Consumer, "topic", w.sub.Topic, "error", telemetry.ErrorText(err))
}

func (w *subscriberWatcher) With(watermill.LogFields) watermill.LoggerAdapter { return w }
