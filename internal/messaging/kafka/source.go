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
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// leaveGrace is how long a stopping consumer has to commit its offsets and leave its group.
const leaveGrace = 3 * time.Second

var errFetch = errors.New("a partition cannot be fetched: see `millrace doctor`")

// Source is a source with a consumer group for each subscription.
type Source struct {
	Kafka     Cluster
	Telemetry *telemetry.Telemetry
	// Store keeps the positions. Without one the group's offsets are believed, whatever happens to the topic.
	Store          *store.Store
	InboxRetention time.Duration
}

// Consume implements Source.
func (s Source) Consume(ctx context.Context, sub store.Subscription, handler message.HandlerFunc, consuming func()) error {
	if err := s.Kafka.EnsureTopic(ctx, sub.Topic, s.Kafka.Config.SessionTimeout); err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(ctx)
	connections, cut := wait.Outlive(ctx, leaveGrace)
	defer cut()
	defer end(nil)
	cfg, sessions := s.config(connections), &sessionTracker{end: end}
	trouble := &trouble{watch: s.Telemetry.Stalls.Watch(messaging.LoopName("fetch", sub)), quiet: cfg.Net.ReadTimeout + 2*messaging.LongestBackoff}
	defer trouble.watch.Passed()
	cfg.Consumer.Retry.BackoffFunc = func(failures int) time.Duration {
		if failures > 1 { // one is routine, as when a leader moves
			trouble.note(errFetch)
		}
		return messaging.ConsumeBackoff(failures)
	}
	if s.Store != nil {
		sessions.guard = &subscription{
			Source: s, Subscription: sub, trouble: trouble, end: end, consuming: consuming,
			log: s.Telemetry.Log.With("consumer", sub.Consumer, "topic", sub.Topic), saves: s.Telemetry.Stalls.Watch(messaging.LoopName("positions", sub)),
		}
		defer sessions.guard.saves.Passed()
		if err := sessions.guard.open(ctx, s.Kafka.Config.SessionTimeout); err != nil {
			return err
		}
		defer sessions.guard.close()
		defer end(nil)
		cfg.Consumer.Group.Member.UserData = sessions.guard.self.userData()
		cfg.Consumer.Group.ResetInvalidOffsets = false // the session ends instead, and the next one counts the loss
	}
	watcher := &subscriberWatcher{log: s.Telemetry.Quiet, sub: sub, trouble: trouble}
	subscriber, err := wkafka.NewSubscriber(wkafka.SubscriberConfig{
		Brokers: s.Kafka.Config.Brokers, ConsumerGroup: messaging.GroupID(sub), OverwriteSaramaConfig: cfg,
		Unmarshaler: wkafka.DefaultMarshaler{}, Tracer: sessions,
	}, watcher)
	if err != nil {
		return err
	}
	err = errors.Join(messaging.Route(ctx, subscriber, sub, sessions.within(handler)), subscriber.Close())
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
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	cfg.Consumer.IsolationLevel = sarama.ReadCommitted
	cfg.Consumer.Return.Errors = true
	cfg.Metadata.Retry.Max = 2
	cfg.ChannelBufferSize = 8 // counts records of any size; readAhead counts bytes
	return cfg
}

// sessionTracker knows the group session in which messages are being delivered.
type sessionTracker struct {
	plainTracer
	guard   *subscription // may be nil
	end     context.CancelCauseFunc
	wrapped bool
	current atomic.Pointer[sarama.ConsumerGroupSession]
}

type trackedHandler struct {
	sarama.ConsumerGroupHandler
	tracker *sessionTracker
}

// WrapConsumerGroupHandler is called before each group loop. The subscriber would restart a loop
// that has failed with no pause, so a second call ends the subscription.
func (t *sessionTracker) WrapConsumerGroupHandler(h sarama.ConsumerGroupHandler) sarama.ConsumerGroupHandler {
	if t.wrapped {
		t.end(nil)
		return h
	}
	t.wrapped = true
	h = trackedHandler{ConsumerGroupHandler: h, tracker: t}
	if t.guard == nil {
		return h
	}
	t.guard.ConsumerGroupHandler = h
	return t.guard
}

// confirm is topicWatch.confirm, which passes at once if no topic is watched.
func (t *sessionTracker) confirm() <-chan struct{} {
	if t.guard != nil {
		return t.guard.topic.confirm()
	}
	confirmed := make(chan struct{})
	close(confirmed)
	return confirmed
}

func (h trackedHandler) Setup(session sarama.ConsumerGroupSession) error {
	h.tracker.current.Store(&session)
	return h.ConsumerGroupHandler.Setup(session)
}

func (h trackedHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx, stop := context.WithCancel(session.Context())
	defer stop()
	return h.ConsumerGroupHandler.ConsumeClaim(liveSession{session}, newReadAhead(ctx, claim, h.tracker.confirm))
}

// liveSession marks no offset once it has ended, whichever version of the subscriber asks.
type liveSession struct{ sarama.ConsumerGroupSession }

func (s liveSession) MarkMessage(msg *sarama.ConsumerMessage, metadata string) {
	if s.Context().Err() == nil {
		s.ConsumerGroupSession.MarkMessage(msg, metadata)
	}
}

// within cancels handler when the session ends. It then acks, because the subscriber would
// resend a nacked message for ever and stall the rebalance, while it commits no offset for
// an ack after the session. The partition's next owner gets the message again.
func (t *sessionTracker) within(handler message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		session := (*t.current.Load()).Context()
		defer messaging.EndWith(session, msg)()
		if _, err := handler(msg); err != nil && session.Err() == nil {
			return nil, err
		}
		return nil, nil
	}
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
