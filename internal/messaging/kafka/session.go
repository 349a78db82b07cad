package kafka

import (
	"context"
	"fmt"
	"sync"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/wait"
)

// groupHandler stands between sarama and the subscriber's own handler of a group's sessions. It chooses where each
// partition starts, and holds offsets back. watermill-kafka's tracing hook is the only way to get there.
type groupHandler struct {
	of         *subscription
	subscriber sarama.ConsumerGroupHandler
}

// session is the time for which a subscription owns some partitions.
type session struct {
	sarama.ConsumerGroupSession
	of         *subscription
	ctx        context.Context
	rejoin     context.CancelFunc
	partitions map[int32]*progress // those that were taken; fixed after Setup
	inbox      messaging.Session
	working    sync.WaitGroup
	// outdated says that its progress must not be saved, since the database may not have all of it.
	outdated bool
}

// Context also ends when the session asks to rejoin.
func (s *session) Context() context.Context { return s.ctx }

// MarkMessage ignores the subscriber's acks, which mean only that the inbox has queued a message. See save.
func (*session) MarkMessage(*sarama.ConsumerMessage, string) {}

// Setup finds where each partition starts, and opens the inbox's session.
func (h *groupHandler) Setup(group sarama.ConsumerGroupSession) error {
	of := h.of
	s := &session{ConsumerGroupSession: group, of: of, partitions: map[int32]*progress{}}
	s.ctx, s.rejoin = context.WithCancel(group.Context())
	of.session = s
	of.background.Go(func() { of.warnOfStrangers(s.ctx) })
	of.consuming()

	s.takeClaims()
	of.config.Consumer.Fetch.Default = fetchBytes(of.Kafka.Config.FetchBytes, len(s.partitions))
	for _, p := range s.partitions {
		p.holding = of.Kafka.budget.open()
	}
	s.inbox = of.receiver.Begin(s.ctx, s.taken(), s.finish, of.checkDatabase)
	handling, handled := context.WithCancel(context.Background())
	of.handling.Lock()
	s.working.Go(func() {
		defer of.handling.Unlock()
		defer handled()
		s.awaitHandlers()
	})
	s.working.Go(func() { s.keepSaving(handling) })
	return h.subscriber.Setup(s)
}

func (s *session) finish(partition int32, offset, next int64) {
	p := s.partitions[partition]
	p.mark(next)
	p.holding.finish(offset)
}

// OnConsume sees each record before sarama offers it, and so before the next fetch.
func (h *groupHandler) OnConsume(record *sarama.ConsumerMessage) {
	if p := h.of.session.partitions[record.Partition]; p != nil {
		p.holding.expect(record)
	}
}

// awaitHandlers returns once the session has ended, and its handlers too. Unless the consumer is stopping,
// they are cancelled in time for it to rejoin its group.
func (s *session) awaitHandlers() {
	patience, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.working.Go(func() {
		<-s.ctx.Done()
		if wait.Sleep(patience, s.of.rebalanceTimeout()-rejoinTime) && s.of.stop.Err() == nil {
			cancel()
		}
	})
	s.inbox.Wait(patience)
}

// ConsumeClaim gives one partition's records to the subscriber. The session ends when any call returns.
func (h *groupHandler) ConsumeClaim(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	s := h.of.session
	p := s.partitions[claim.Partition()]
	fetches, canPause := claim.(pausable)
	if p == nil || !canPause {
		return fmt.Errorf("partition %d began with no position, or cannot be paused: use the version of sarama that Millrace requires", claim.Partition())
	}
	p.holding.steer(fetches)
	ahead := readAhead{ConsumerGroupClaim: claim, holding: p.holding, records: make(chan *sarama.ConsumerMessage)}
	s.working.Go(func() { ahead.run(s.ctx, p.fetched, func() <-chan struct{} { return s.confirm(claim) }) })
	h.of.background.Go(func() { s.followEnd(claim) })
	return h.subscriber.ConsumeClaim(s, ahead)
}

// Cleanup waits for the save of what the inbox has finished. sarama then commits it.
func (h *groupHandler) Cleanup(sarama.ConsumerGroupSession) error {
	s := h.of.session
	s.rejoin()
	s.working.Wait()
	for _, p := range s.partitions {
		p.holding.close()
	}
	return h.subscriber.Cleanup(s)
}

// WrapConsumerGroupHandler is called a second time only if the subscriber has dropped out of the group.
// It would try again with no pause, so the subscription ends instead.
func (h *groupHandler) WrapConsumerGroupHandler(subscriber sarama.ConsumerGroupHandler) sarama.ConsumerGroupHandler {
	if h.subscriber != nil {
		h.of.end(h.of.trouble.latest())
	}
	h.subscriber = subscriber
	return h
}

// The rest of the tracing hook wraps nothing.

func (*groupHandler) WrapConsumer(c sarama.Consumer) sarama.Consumer { return c }

func (*groupHandler) WrapPartitionConsumer(c sarama.PartitionConsumer) sarama.PartitionConsumer {
	return c
}

func (*groupHandler) WrapSyncProducer(_ *sarama.Config, p sarama.SyncProducer) sarama.SyncProducer {
	return p
}
