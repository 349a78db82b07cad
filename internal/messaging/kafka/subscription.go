package kafka

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// subscription guards one stay in a consumer group against changes to the topic and to the
// group's offsets. It wraps the handler of the group's sessions, which come one after another.
type subscription struct {
	sarama.ConsumerGroupHandler
	plainTracer
	Source
	store.Subscription
	receiver  messaging.Receiver
	log       *slog.Logger
	trouble   *trouble
	saves     *telemetry.Watch // of taking and saving positions
	end       context.CancelCauseFunc
	consuming func()

	self       member
	reader     logReader
	topic      *topicWatch
	background sync.WaitGroup // ends with the subscription

	session   *positions
	events    atomic.Pointer[messaging.Session]
	saving    sync.WaitGroup // ends with the session
	unstarted atomic.Int64   // the session's claims that are not yet fetching
}

// open begins to watch the topic. The caller calls close, unless open fails.
func (s *subscription) open(ctx context.Context, timeout time.Duration) error {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	schema, err := s.Store.Identity(bounded)
	if err != nil {
		return err
	}
	cfg := s.Kafka.ClientConfig(ctx, timeout)
	cfg.Metadata.AllowAutoTopicCreation, cfg.Metadata.Retry.Max = false, 2
	client, err := sarama.NewClient(s.Kafka.Config.Brokers, cfg)
	if err != nil {
		return err
	}
	s.self, s.reader = member{Service: s.Kafka.Service, Schema: schema}, logReader{client: client, sub: s.Subscription}
	s.topic = &topicWatch{reader: s.reader, asked: wait.NewSignal()}
	if s.topic.id, err = s.reader.topicID(); err != nil {
		_ = client.Close()
		return err
	}
	s.Telemetry.Metrics.Dropped.WithLabelValues(s.Consumer, s.Topic) // a rise shows only after a zero
	s.background.Go(func() { s.end(s.topic.run(ctx, s.trouble)) })
	return nil
}

func (s *subscription) close() {
	s.end(nil)
	s.background.Wait()
	_ = s.reader.client.Close()
}

// trust is the age up to which the inbox surely remembers all that followed a position.
// After a rollback, the first release prunes it at 14 days.
func (s *subscription) trust() time.Duration { return min(s.InboxRetention/2, 7*24*time.Hour) }

func (s *subscription) awaitTopic(ctx context.Context) error {
	select {
	case <-s.topic.confirm():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *subscription) failed(message string, err error) {
	s.saves.Failed(err)
	s.Telemetry.Quiet.Warn(message, "consumer", s.Consumer, "topic", s.Topic, "error", telemetry.ErrorText(err))
}

// WrapConsumerGroupHandler is called before each group loop. The subscriber would restart a loop
// that has failed with no pause, so a second call ends the subscription.
func (s *subscription) WrapConsumerGroupHandler(h sarama.ConsumerGroupHandler) sarama.ConsumerGroupHandler {
	if s.ConsumerGroupHandler != nil {
		s.end(nil)
		return h
	}
	s.ConsumerGroupHandler = h
	return s
}

// offer acknowledges every message, since the subscriber gives a partition's next one only then.
// That commits nothing: only the session marks offsets.
func (s *subscription) offer(msg *message.Message) error {
	(*s.events.Load()).Offer(msg)
	return nil
}

// Setup waits out an outage inside the group, since leaving would rebalance it at every try.
func (s *subscription) Setup(inner sarama.ConsumerGroupSession) error {
	ctx, session := inner.Context(), &positions{ConsumerGroupSession: inner, of: s, partitions: map[int32]*progress{}}
	s.session = session
	s.background.Go(func() { s.warnOfStrangers(ctx) })
	_ = wait.Retry(ctx, messaging.ConsumeBackoff, storeTimeout, func(bounded context.Context) error { // fails only if the session has ended
		err := session.take(bounded)
		if err != nil && ctx.Err() == nil {
			s.failed("cannot find where to consume from; trying again", err)
		}
		return err
	})
	if ctx.Err() == nil {
		s.saves.Passed()
	}
	s.unstarted.Store(int64(len(session.partitions)))
	if len(session.partitions) == 0 && ctx.Err() == nil {
		s.consuming()
	}
	events := s.receiver.Begin(ctx, inner.Claims()[s.Topic], func(partition int32, next int64) { session.partitions[partition].mark(next) })
	s.events.Store(&events)
	s.saving.Go(func() { session.keep(ctx) })
	s.background.Go(func() { session.followEnds(ctx) })
	return s.ConsumerGroupHandler.Setup(session)
}

func (s *subscription) ConsumeClaim(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	s.session.partitions[claim.Partition()].claim.Store(&claim)
	if s.unstarted.Add(-1) == 0 {
		s.consuming()
	}
	ctx, stop := context.WithCancel(s.session.Context())
	defer stop()
	return s.ConsumerGroupHandler.ConsumeClaim(s.session, newReadAhead(ctx, claim, s.topic.confirm))
}

// Cleanup saves what is marked. sarama then commits it.
func (s *subscription) Cleanup(sarama.ConsumerGroupSession) error {
	err := s.ConsumerGroupHandler.Cleanup(s.session)
	(*s.events.Load()).Wait()
	s.saving.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), leaveGrace/2)
	defer cancel()
	if err := s.session.save(ctx, true); err != nil {
		s.Telemetry.Quiet.Warn("cannot save a consumer's last position, so some events will be read again",
			"consumer", s.Consumer, "topic", s.Topic, "error", telemetry.ErrorText(err))
	}
	return err
}

// report logs and counts what a partition's new owner has found.
func (s *subscription) report(found start, kafka partitionLog) {
	log := s.log.With("partition", found.Partition, "group_offset", kafka.committed, "start", found.offset)
	if found.Replaced {
		log.Warn("the partition's log was replaced; reading it from its oldest record")
	}
	if found.Dropped > 0 {
		s.Telemetry.Metrics.Dropped.WithLabelValues(s.Consumer, s.Topic).Add(float64(found.Dropped))
		log.Error("Kafka dropped records unread: see `millrace status`", "records", found.Dropped)
	}
	switch {
	case found.ahead && found.offset < kafka.committed:
		log.Warn("the group's offset is ahead of the saved position; going back to that")
	case found.ahead:
		log.Warn("the group's offset is ahead of the saved position, which is too old to go back to")
	}
}
