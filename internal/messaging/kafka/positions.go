package kafka

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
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

// progress is one partition's, in one session.
type progress struct {
	saved consumerstore.Position
	// passedOn is the last mark that Kafka was given. After a rewind it is below saved.Next.
	passedOn int64
	end      atomic.Int64 // of the log, when last seen

	mu     sync.Mutex
	marked int64 // everything before it is finished
}

// mark never moves back, and returns where the mark is.
func (p *progress) mark(offset int64) (marked int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.marked = max(p.marked, offset)
	return p.marked
}

// keepSaving saves the positions as they move, until the session ends.
func (s *session) keepSaving() {
	s.of.positionsLoop("cannot save a consumer's position; trying again").Repeat(s.ctx, nil, func() (time.Duration, error) {
		bounded, cancel := context.WithTimeout(s.ctx, storeTimeout)
		defer cancel()
		err := s.save(bounded)
		if errors.Is(err, consumerstore.ErrPositionTaken) {
			s.of.end(err)
		}
		return saveEvery, s.failed(err)
	})
}

func (s *subscription) positionsLoop(failure string) *telemetry.Loop {
	return s.Telemetry.Loop(messaging.LoopName("positions", s.Subscription), failure, "consumer", s.Consumer, "topic", s.Topic)
}

// failed shows operators an error that the session will retry, and returns it.
func (s *session) failed(err error) error {
	if err != nil && s.ctx.Err() == nil {
		s.of.Failed(err)
	}
	return err
}

// save writes the positions that have moved to the database, and only then gives them to Kafka.
// So a group's offset that is ahead of the saved position was never put there by this code.
func (s *session) save(ctx context.Context) error {
	var moved []consumerstore.Position
	marks := map[int32]int64{}
	for partition, p := range s.partitions {
		now, marked := p.saved, p.mark(0)
		now.Next, now.End = max(now.Next, marked), max(now.End, p.end.Load())
		if now != p.saved || marked != p.passedOn {
			moved, marks[partition] = append(moved, now), marked
		}
	}
	if len(moved) == 0 {
		return nil
	}
	if err := consumerstore.SavePositions(ctx, s.of.Store, s.of.Subscription, moved); err != nil {
		return err
	}
	for _, now := range moved {
		p := s.partitions[now.Partition]
		p.saved, p.passedOn = now, marks[now.Partition]
		s.MarkOffset(s.of.Topic, now.Partition, p.passedOn, "")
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
		marked, end := p.mark(0), claim.HighWaterMarkOffset()
		next := marked
		if marked == before && marked < end && marked != record {
			if got, err := s.of.reader.peekAt(claim.Partition(), marked); err == nil { // else at the next look
				if next = got.next; got.found {
					record = next
				}
			}
		}
		if (next > marked || end != p.end.Load()) && s.of.topic.await(s.ctx) == nil {
			p.end.Store(end)
			marked = p.mark(next)
		}
		before = marked
	}
}
