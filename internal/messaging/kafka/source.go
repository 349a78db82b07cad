package kafka

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/IBM/sarama"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// leaveGrace is how long a stopping consumer has to commit its offsets and leave its group, once its handlers have ended.
	leaveGrace = 3 * time.Second
	// rejoinTime is the part of a rebalance that handlers cannot have: to hear of it, to save, and to join.
	rejoinTime = 3 * time.Second
)

// Source is the consumer group of one subscription.
type Source struct {
	Kafka Cluster
	Group string
	// StartAfter, if set, returns the time of its first call. A new consumer passes over the records up to then.
	StartAfter func() time.Time
	// AllowGaps says that the handler can do without the records that compaction removes.
	AllowGaps bool
	// Report is told of the errors that are retried inside Consume, and of their end.
	Report    func(messaging.Part, error)
	Telemetry *telemetry.Telemetry
	Store     *store.Store
	Routine   consumerstore.Routine
}

// subscription is one call of Consume. It lasts through the group's rebalances, and each of those begins a session.
type subscription struct {
	Source
	inboxstore.Subscription
	receiver  messaging.Receiver
	consuming func()
	stop      context.Context // ends at a stop or a pause
	end       context.CancelCauseFunc
	log       *slog.Logger
	trouble   *trouble

	self        member
	incarnation consumerstore.Incarnation // of the database, which has all that was handled since
	reader      logReader
	topic       topicWatch
	config      *sarama.Config // the subscriber's
	background  sync.WaitGroup

	session  *session   // the latest
	handling sync.Mutex // held until its handlers have ended
}

// Consume implements messaging.Source. watermill-kafka's subscriber joins the group and fetches.
func (s Source) Consume(ctx context.Context, sub inboxstore.Subscription, receiver messaging.Receiver, consuming func()) error {
	if s.StartAfter != nil {
		s.StartAfter()
	}
	if err := s.Kafka.EnsureTopic(ctx, sub.Topic, s.Kafka.Config.SessionTimeout); err != nil {
		return err
	}
	stop := ctx
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	reader, err := s.openReader(ctx, sub)
	if err != nil {
		return err
	}
	defer reader.close()
	subscription := &subscription{
		Source: s, Subscription: sub, receiver: receiver, consuming: consuming, stop: stop, end: end, reader: reader,
		log: s.Telemetry.Log.With("consumer", sub.Consumer, "topic", sub.Topic), trouble: s.newTrouble(sub),
	}
	defer subscription.trouble.watch.Passed()
	if err = subscription.prepare(ctx); err == nil {
		err = subscription.receive(ctx)
	}
	end(err)
	subscription.background.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// prepare does what comes before the join, and begins to watch the topic.
func (s *subscription) prepare(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var err error
	if s.incarnation, err = consumerstore.ReadIncarnation(bounded, s.Store); err != nil {
		return err
	}
	if s.self, err = s.member(bounded, s.Subscription); err != nil {
		return err
	}
	topic, err := s.reader.describe()
	if err != nil {
		return err
	}
	if err := topic.checkLeaders(topic.partitions()); err != nil { // sarama would refuse to join, and not name the partition
		return err
	}
	if s.StartAfter != nil {
		if err := s.startAtNewest(bounded); err != nil {
			return err
		}
	}
	s.Telemetry.Metrics.Dropped.WithLabelValues(s.Consumer, s.Topic) // a rise shows only after a zero
	s.topic = topicWatch{reader: s.reader, id: topic.id, asked: wait.NewSignal(), checkDatabase: func(ctx context.Context) error {
		return s.checkDatabase(ctx, s.Store)
	}}
	s.background.Go(func() { s.end(s.topic.run(ctx, s.trouble)) })
	s.background.Go(func() { s.warnOfCompaction(ctx) })
	return nil
}

// checkDatabase ends the subscription if the database may have lost what was handled.
func (s *subscription) checkDatabase(ctx context.Context, on store.Querier) error {
	err := s.incarnation.Check(ctx, on)
	if errors.Is(err, consumerstore.ErrRestored) {
		s.end(err)
	}
	return err
}

// receive offers the subscriber's messages to the inbox, until ctx ends.
func (s *subscription) receive(ctx context.Context) error {
	connections, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	s.background.Go(func() {
		<-ctx.Done()
		s.handling.Lock()
		s.handling.Unlock() //nolint:staticcheck // it only waits
		wait.Sleep(connections, leaveGrace)
		cut()
	})
	handler := &groupHandler{of: s}
	s.config = s.subscriberConfig(connections)
	s.config.Consumer.Interceptors = []sarama.ConsumerInterceptor{handler}
	subscriber, err := wkafka.NewSubscriber(wkafka.SubscriberConfig{
		Brokers: s.Kafka.addresses(), ConsumerGroup: s.Group, OverwriteSaramaConfig: s.config,
		Unmarshaler: wkafka.DefaultMarshaler{}, Tracer: handler,
	}, subscriberLog{trouble: s.trouble})
	if err != nil {
		return err
	}
	defer subscriber.Close()
	messages, err := subscriber.Subscribe(ctx, s.Topic)
	if err != nil {
		return err
	}
	for msg := range messages {
		s.session.inbox.Offer(msg) // a session lasts until its messages are acknowledged
		msg.Ack()                  // commits nothing: see session.MarkMessage
	}
	return nil
}

// rebalanceTimeout also bounds how long a slow handler keeps the group waiting.
func (s Source) rebalanceTimeout() time.Duration {
	return max(s.Kafka.Config.SessionTimeout, 5*time.Second)
}

// readTimeout outlasts a rebalance, since a join is answered only when that is over.
func (s Source) readTimeout() time.Duration { return s.rebalanceTimeout() + 2*time.Second }

func (s *subscription) subscriberConfig(ctx context.Context) *sarama.Config {
	cfg := s.Kafka.ClientConfig(ctx, s.readTimeout())
	cfg.Metadata.Retry.Max, cfg.Metadata.AllowAutoTopicCreation = 2, false
	cfg.ChannelBufferSize = 1 // counts records of any size, where the budget counts bytes

	group := &cfg.Consumer.Group
	group.Member.UserData = s.self.userData()
	group.Session.Timeout = s.Kafka.Config.SessionTimeout
	group.Heartbeat.Interval = min(group.Session.Timeout/5, time.Second)
	group.Rebalance.Timeout, group.Rebalance.Retry.Backoff = s.rebalanceTimeout(), 250*time.Millisecond
	group.ResetInvalidOffsets = false // the session ends instead, and the next one counts the loss

	cfg.Consumer.IsolationLevel = sarama.ReadCommitted
	cfg.Consumer.MaxWaitTime = 250 * time.Millisecond // heartbeats, commits and a stop wait behind an idle fetch
	cfg.Consumer.Return.Errors = true
	cfg.Consumer.Retry.BackoffFunc = s.trouble.fetchBackoff
	return cfg
}
