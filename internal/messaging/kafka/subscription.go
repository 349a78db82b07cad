package kafka

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// subscription guards one stay in a consumer group against changes to the topic and to the
// group's offsets. It handles the group's sessions, which come one after another.
type subscription struct {
	Source
	inboxstore.Subscription
	receiver  messaging.Receiver
	log       *slog.Logger
	trouble   *trouble
	saves     *telemetry.Watch // of saving positions
	takes     *telemetry.Watch // of taking them
	end       context.CancelCauseFunc
	consuming func()

	self       member
	reader     logReader
	topic      *topicWatch
	background sync.WaitGroup // ends with the subscription

	rejoin  context.CancelFunc // ends the session
	session *positions         // nil if it has no partitions
	fetcher *fetcher
	events  messaging.Session
	working sync.WaitGroup // ends with the session
}

// open begins to watch the topic. The caller calls close, unless open fails.
func (s *subscription) open(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	schema, err := consumerstore.Identity(bounded, s.Store)
	if err != nil {
		return err
	}
	if s.reader, err = s.openReader(ctx, s.Subscription); err != nil {
		return err
	}
	s.self = member{Service: s.Kafka.Service, Schema: schema, Consumer: s.Consumer}
	s.topic = &topicWatch{reader: s.reader, asked: wait.NewSignal()}
	if s.topic.id, err = s.reader.topicID(); err == nil && s.StartAfter != nil {
		err = s.startAtNewest(ctx)
	}
	if err != nil {
		_ = s.reader.client.Close()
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
func (s Source) trust() time.Duration { return min(s.InboxRetention/2, 7*24*time.Hour) }

func (s *subscription) awaitTopic(ctx context.Context) error {
	select {
	case <-s.topic.confirm():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *subscription) failed(loop *telemetry.Watch, message string, err error) {
	loop.Failed(err)
	s.Failed(err)
	s.Telemetry.Quiet.Warn(message, "consumer", s.Consumer, "topic", s.Topic, "error", telemetry.ErrorText(err))
}

func (s *subscription) troubled(err error) {
	s.trouble.note(err)
	s.Failed(err)
	s.Telemetry.Quiet.Warn("Kafka consumer error", "consumer", s.Consumer, "topic", s.Topic, "error", telemetry.ErrorText(err))
}

// Setup begins a session, whose work goes on until the session's context ends.
func (s *subscription) Setup(group sarama.ConsumerGroupSession) error {
	ctx, claimed := group.Context(), group.Claims()[s.Topic]
	s.session = nil
	s.background.Go(func() { s.warnOfStrangers(ctx) })
	s.consuming()
	if len(claimed) == 0 {
		s.takes.Passed()
		s.saves.Passed()
		return nil
	}
	fetcher, err := newFetcher(ctx, s, claimed)
	if err != nil {
		return err
	}
	session := newPositions(group, s)
	events := s.receiver.Begin(ctx, claimed, func(partition int32, next int64) { session.partitions[partition].mark(next) })
	s.session, s.fetcher, s.events = session, fetcher, events
	s.working.Go(func() { session.takeAll(ctx, fetcher) })
	s.working.Go(func() { session.keep(ctx) })
	s.background.Go(func() { session.followEnds(ctx, fetcher) })
	s.background.Go(func() {
		if err := s.deliver(ctx, fetcher, events); ctx.Err() == nil {
			s.end(err)
		}
	})
	return nil
}

// ConsumeClaim is never called, since groupClient lets sarama claim nothing.
func (*subscription) ConsumeClaim(sarama.ConsumerGroupSession, sarama.ConsumerGroupClaim) error {
	return errors.New("sarama began to fetch by itself: use the version of it that Millrace requires")
}

// Cleanup saves what is marked. sarama then commits it.
func (s *subscription) Cleanup(sarama.ConsumerGroupSession) error {
	if s.session == nil {
		return nil
	}
	s.events.Wait()
	s.working.Wait()
	s.background.Go(s.fetcher.close)
	ctx, cancel := context.WithTimeout(context.Background(), leaveGrace/2)
	defer cancel()
	if err := s.session.save(ctx, true); err != nil {
		s.Telemetry.Quiet.Warn("cannot save a consumer's last position, so some events will be read again",
			"consumer", s.Consumer, "topic", s.Topic, "error", telemetry.ErrorText(err))
	}
	return nil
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
