package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const (
	saveEvery = time.Second
	// storeTimeout bounds a statement, which on SQLite may wait behind handlers.
	storeTimeout = 30 * time.Second
)

// keepSaving saves the positions as they move, and once more when ctx ends. After an outage, what the session
// remembers proves nothing, so the next one starts from the database.
func (s *session) keepSaving(ctx context.Context) {
	// A save that is cut off may commit all the same, and the last one would take that for another consumer's.
	finishing, stop := wait.Outlive(ctx, leaveGrace/2)
	defer stop()
	s.of.positionsLoop("cannot save a consumer's position; trying again").Repeat(ctx, nil, func() (time.Duration, error) {
		bounded, cancel := context.WithTimeout(finishing, storeTimeout)
		defer cancel()
		err := s.checkPositions(bounded)
		if err == nil {
			err = s.save(bounded)
		}
		switch err = s.failed(err); {
		case errors.Is(err, consumerstore.ErrPositionTaken):
			s.outdated = true
			s.of.end(err)
		case err != nil && bounded.Err() == nil && s.of.Store.IsOutage(err) && !s.of.Store.IsConflict(err):
			s.outdated = true
			s.rejoin()
		}
		return s.of.Routine.Positions.UntilBeat(saveEvery), err
	})
	if err := s.save(finishing); err != nil {
		s.of.Telemetry.Quiet.Warn("cannot save a consumer's last position, so some events will be read again",
			"consumer", s.of.Consumer, "topic", s.of.Topic, "error", telemetry.ErrorText(err))
	}
}

// checkPositions fails unless the positions are where the session left them. A quiet partition has no save to tell.
func (s *session) checkPositions(ctx context.Context) error {
	stored, err := s.of.Routine.Positions.Do(ctx, s.of.Subscription)
	for partition, p := range s.partitions {
		if err == nil && stored[s.of.Subscription][partition] != p.saved {
			return consumerstore.ErrPositionTaken
		}
	}
	return err
}

func (s *subscription) positionsLoop(failure string) *telemetry.Loop {
	return s.Telemetry.Loop(messaging.LoopName("positions", s.Subscription), failure, "consumer", s.Consumer, "topic", s.Topic)
}

// failed shows operators an error that the session will retry, or that it has ended, and returns it.
func (s *session) failed(err error) error {
	if s.ctx.Err() == nil {
		s.of.Report(messaging.Saving, err)
	}
	return err
}

// save writes the positions that have moved to the database, and only then gives them to Kafka.
func (s *session) save(ctx context.Context) error {
	var moves []consumerstore.Move
	for _, p := range s.partitions {
		if now := p.position(); now != p.saved {
			moves = append(moves, consumerstore.Move{Position: now, From: p.saved.Next})
		}
	}
	if len(moves) == 0 || s.outdated {
		return nil
	}
	if err := consumerstore.SavePositions(ctx, s.of.Store, s.of.Subscription, s.of.incarnation, moves); err != nil {
		return err
	}
	for _, move := range moves {
		s.partitions[move.Partition].saved = move.Position
		s.MarkOffset(s.of.Topic, move.Partition, move.Next, s.of.self.sign(move.Position))
	}
	return nil
}

// followEnd notes where a partition's log ends, until the session does, so that what a deleted topic
// held unread can be counted. It also moves a position that rests short of the end past the offsets
// that hold nothing to handle, whose deletion would otherwise count as a loss.
func (s *session) followEnd(claim sarama.ConsumerGroupClaim) {
	p := s.partitions[claim.Partition()]
	before, record := p.mark(0), int64(noOffset)
	for wait.Sleep(s.ctx, saveEvery) {
		p.holding.review()
		marked, end := p.mark(0), claim.HighWaterMarkOffset()
		next := marked
		if marked == before && marked < end && marked != record {
			if got, err := s.of.reader.peekAt(claim.Partition(), marked); err == nil { // else at the next look
				if next = got.next; got.found {
					record = next
				}
			}
		}
		if (next > marked || end != p.end.Load() || p.doubt.isNew(s.of.trouble)) && s.vouch(claim) == nil {
			p.end.Store(end)
			marked = p.mark(next)
		}
		before = marked
	}
}
