package messaging

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// leaveGrace is how long a stopping consumer has to commit its offsets and leave its group.
const leaveGrace = 3 * time.Second

// GroupID names a subscription's consumer group. No topic has a colon, so no two share one.
func GroupID(sub store.Subscription) string { return sub.Consumer + ":" + sub.Topic }

type kafkaSource struct {
	kafka Kafka
	log   *slog.Logger
}

// Source returns a source with a consumer group for each subscription.
func (k Kafka) Source(log *slog.Logger) Source { return kafkaSource{kafka: k, log: log} }

func (s kafkaSource) Consume(ctx context.Context, sub store.Subscription, handler message.HandlerFunc) error {
	if err := s.kafka.EnsureTopic(ctx, sub.Topic, s.kafka.Config.SessionTimeout); err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	connections, cut := wait.Outlive(ctx, leaveGrace)
	defer cut()
	watcher, sessions := &subscriberWatcher{log: s.log, sub: sub, end: end}, &sessionTracker{}
	subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: s.kafka.Config.Brokers, ConsumerGroup: GroupID(sub), OverwriteSaramaConfig: s.config(connections),
		Unmarshaler: kafka.DefaultMarshaler{}, Tracer: sessions,
	}, watcher)
	if err != nil {
		return err
	}
	err = errors.Join(route(ctx, subscriber, sub, sessions.within(handler)), subscriber.Close())
	if last := watcher.lastError.Load(); last != nil {
		return *last
	}
	return err
}

func (s kafkaSource) config(ctx context.Context) *sarama.Config {
	session := s.kafka.Config.SessionTimeout
	rebalance := max(session, 5*time.Second) // handlers are cancelled, so members rejoin promptly
	// A join is answered only when the rebalance is over, so reads must outlast one.
	cfg := s.kafka.ClientConfig(ctx, rebalance+2*time.Second)
	cfg.Consumer.Group.Session.Timeout = session
	cfg.Consumer.Group.Heartbeat.Interval = min(session/5, time.Second)
	cfg.Consumer.Group.Rebalance.Timeout = rebalance
	cfg.Consumer.Group.Rebalance.Retry.Backoff = 250 * time.Millisecond
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	cfg.Consumer.IsolationLevel = sarama.ReadCommitted
	cfg.Consumer.Retry.BackoffFunc = config.Backoff{Min: 100 * time.Millisecond, Max: 2 * time.Second}.After
	cfg.Consumer.Return.Errors = true
	cfg.Metadata.Retry.Max = 2
	cfg.ChannelBufferSize = 8 // counts records of any size; readAhead counts bytes
	return cfg
}

// sessionTracker knows the group session in which messages are being delivered.
type sessionTracker struct {
	plainTracer
	current atomic.Pointer[sarama.ConsumerGroupSession]
}

type trackedHandler struct {
	sarama.ConsumerGroupHandler
	tracker *sessionTracker
}

func (t *sessionTracker) WrapConsumerGroupHandler(h sarama.ConsumerGroupHandler) sarama.ConsumerGroupHandler {
	return trackedHandler{ConsumerGroupHandler: h, tracker: t}
}

func (h trackedHandler) Setup(session sarama.ConsumerGroupSession) error {
	h.tracker.current.Store(&session)
	return h.ConsumerGroupHandler.Setup(session)
}

func (h trackedHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx, stop := context.WithCancel(session.Context())
	defer stop()
	return h.ConsumerGroupHandler.ConsumeClaim(liveSession{session}, newReadAhead(ctx, claim))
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
		defer endWith(session, msg)()
		if _, err := handler(msg); err != nil && session.Err() == nil {
			return nil, err
		}
		return nil, nil
	}
}

// subscriberWatcher is the subscriber's logger, its only report of trouble. It ends the
// subscription when the group loop stops, which the subscriber would restart with no pause.
type subscriberWatcher struct {
	watermill.NopLogger
	log       *slog.Logger
	sub       store.Subscription
	end       func()
	lastError atomic.Pointer[error]
}

func (w *subscriberWatcher) Error(_ string, err error, _ watermill.LogFields) {
	w.lastError.Store(&err)
	w.log.Warn("Kafka consumer error", "consumer", w.sub.Consumer, "topic", w.sub.Topic, "error", telemetry.ErrorText(err))
}

func (w *subscriberWatcher) Info(text string, _ watermill.LogFields) {
	if text == "Consuming done" {
		w.end()
	}
}

func (w *subscriberWatcher) With(watermill.LogFields) watermill.LoggerAdapter { return w }
