package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// takeClaims returns once it has taken some of the session's partitions, or the session has ended. It waits out an
// outage inside the group, since leaving would rebalance it at every try. If some leaders do not answer, the
// session goes on without their partitions, and rejoins when it can have more.
func (s *session) takeClaims() {
	waiting := slices.Clone(s.Claims()[s.of.Topic])
	if len(waiting) == 0 {
		return
	}
	s.retryTaking(func(ctx context.Context) error { return s.take(ctx, waiting) })
	waiting = slices.DeleteFunc(waiting, func(partition int32) bool { return s.partitions[partition] != nil })
	if len(waiting) == 0 {
		return
	}
	// sarama starts what this map holds after Setup. One partition that it cannot start would end the session of all.
	s.Claims()[s.of.Topic] = s.taken()
	s.of.background.Go(func() {
		defer s.rejoin()
		s.retryTaking(func(context.Context) error {
			if logs, err := s.of.reader.logs(waiting); len(logs) == 0 {
				return err
			}
			return nil
		})
	})
}

func (s *session) taken() []int32 { return slices.Sorted(maps.Keys(s.partitions)) }

func (s *session) retryTaking(try func(context.Context) error) {
	loop := s.of.positionsLoop("cannot find where to consume from; trying again")
	_ = loop.Retry(s.ctx, messaging.ConsumeBackoff, storeTimeout, func(ctx context.Context) error { return s.failed(try(ctx)) }) // fails only if the session has ended
}

// take decides where each partition starts, saves that, and tells sarama. It leaves out those whose
// logs cannot be read, and fails if that is all of them.
func (s *session) take(ctx context.Context, partitions []int32) error {
	of := s.of
	// A reset waits for the group to be empty. A replica that joins after that has missed the pause.
	if orders, err := consumerstore.ReadOrders(ctx, of.Store, of.Subscription); err != nil {
		return err
	} else if orders.Paused {
		return errors.New("the consumer is paused")
	}
	// Kafka is asked second, so that what it says is never older than a saved position.
	saved, err := consumerstore.Positions(ctx, of.Store, of.Subscription)
	if err != nil {
		return err
	}
	logs, err := of.reader.logs(partitions)
	if len(logs) == 0 {
		return err
	}
	if err := of.topic.await(ctx); err != nil {
		return err
	}
	starts, takeovers := make([]start, len(logs)), make([]consumerstore.Takeover, len(logs))
	for i, log := range logs {
		starts[i] = decideStart(saved[log.partition], log)
		takeovers[i] = starts[i].Takeover
	}
	if err := consumerstore.TakePositions(ctx, of.Store, of.Subscription, takeovers); err != nil {
		return err
	}
	for i, start := range starts {
		of.report(start, logs[i])
		// The one only lowers sarama's offset, and the other only raises it.
		s.ResetOffset(of.Topic, start.Partition, start.offset, "")
		s.MarkOffset(of.Topic, start.Partition, start.offset, "")
		s.partitions[start.Partition] = &progress{saved: start.Position, passedOn: start.offset, marked: start.offset}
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
	if found.ahead && found.offset < kafka.committed {
		log.Warn("the group's offset is ahead of the saved position; going back to that")
	}
}
