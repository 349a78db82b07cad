package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	warningstore "github.com/millrace/millrace/internal/store/warnings"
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
	refetches := of.trouble.refetches.Load()
	logs, err := of.reader.logs(partitions)
	if len(logs) == 0 {
		return err
	}
	found, failure := of.reader.checkFingerprints(of.self, surveyOf(of.self, saved, logs))
	if len(found) == 0 {
		return failure
	}
	if err := of.topic.await(ctx); err != nil {
		return err
	}
	takeovers := make([]consumerstore.Takeover, len(found))
	for i, p := range found {
		if takeovers[i] = p.start.Takeover; p.start.disputed {
			return of.raiseDispute(ctx, p)
		}
	}
	if err := consumerstore.TakePositions(ctx, of.Store, of.Subscription, takeovers); err != nil {
		return err
	}
	for _, p := range found {
		of.report(p)
		// The one only lowers sarama's offset, and the other only raises it.
		s.ResetOffset(of.Topic, p.partition, p.start.Next, of.self.sign(p.start.Position))
		s.MarkOffset(of.Topic, p.partition, p.start.Next, of.self.sign(p.start.Position))
		s.partitions[p.partition] = newProgress(p.start.Position, refetches)
	}
	return nil
}

// raiseDispute warns of a group's offset that another program has moved, and always fails.
func (s *subscription) raiseDispute(ctx context.Context, p surveyed) error {
	// The last owner may be a build that signs nothing, and may have saved and committed since we read its position.
	if now, err := consumerstore.Positions(ctx, s.Store, s.Subscription); err != nil {
		return err
	} else if now[p.partition] != p.saved {
		return consumerstore.ErrPositionTaken
	}
	cause := fmt.Sprintf("in partition %d the saved position is %d, and the group's offset %d", p.partition, p.start.Next, p.committed)
	return errors.Join(
		fmt.Errorf("another program has moved the group's offset (%s): choose with `millrace consumer reset --to saved` or `--to group`", cause),
		warningstore.RaiseWarning(ctx, s.Store, warningstore.Warning{Kind: warningstore.OffsetsMoved, Subscription: s.Subscription, Cause: cause}))
}

// report logs and counts what a partition's new owner has found.
func (s *subscription) report(p surveyed) {
	log := s.log.With("partition", p.partition, "group_offset", p.committed, "start", p.start.Next)
	if p.start.Replaced {
		log.Warn("the partition's log was replaced; reading it from its oldest record")
	} else if p.committed > p.start.Next {
		log.Warn("the group's offset is ahead of the saved position; going back to that")
	}
	if p.start.Dropped > 0 {
		s.Telemetry.Metrics.Dropped.WithLabelValues(s.Consumer, s.Topic).Add(float64(p.start.Dropped))
		log.Error("Kafka dropped records unread: see `millrace status`", "records", p.start.Dropped)
	}
}
