package kafka

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	"github.com/millrace/millrace/internal/wait"
)

const (
	saveEvery = time.Second
	// resaveEvery keeps the position of an idle partition young enough to be trusted.
	resaveEvery = 5 * time.Minute
	// storeTimeout bounds a statement, which on SQLite may wait behind handlers.
	storeTimeout = 30 * time.Second
)

// positions is a session whose marks reach Kafka only after they are saved in the database.
// So a group's offset that is ahead of the saved position was never put there by this code.
type positions struct {
	sarama.ConsumerGroupSession
	of         *subscription
	partitions map[int32]*progress // fixed once the session has begun
	savedAt    time.Time
}

// progress is one partition's, in one session.
type progress struct {
	taken atomic.Bool // the rest means nothing until then
	saved consumerstore.Position
	// passedOn is the last mark that Kafka was given. After a rewind it is below saved.Next.
	passedOn int64
	end      atomic.Int64 // of the log, when last seen

	mu     sync.Mutex
	marked int64
}

// mark never moves back, and returns where the mark is.
func (p *progress) mark(offset int64) (marked int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.marked = max(p.marked, offset)
	return p.marked
}

func newPositions(group sarama.ConsumerGroupSession, of *subscription) *positions {
	s := &positions{ConsumerGroupSession: group, of: of, partitions: map[int32]*progress{}, savedAt: time.Now()}
	for _, partition := range group.Claims()[of.Topic] {
		s.partitions[partition] = &progress{}
	}
	return s
}

func (s *positions) taken() iter.Seq2[int32, *progress] {
	return func(yield func(int32, *progress) bool) {
		for partition, p := range s.partitions {
			if p.taken.Load() && !yield(partition, p) {
				return
			}
		}
	}
}

// takeAll starts each partition as soon as its position can be checked. It waits out an outage
// inside the group, since leaving would rebalance it at every try.
func (s *positions) takeAll(ctx context.Context, f *fetcher) {
	waiting := slices.Clone(s.Claims()[s.of.Topic])
	_ = wait.Retry(ctx, messaging.ConsumeBackoff, storeTimeout, func(bounded context.Context) error { // fails only if the session has ended
		err := s.take(bounded, waiting, func(partition int32, offset int64) { f.start(ctx, partition, offset) })
		waiting = slices.DeleteFunc(waiting, func(partition int32) bool { return s.partitions[partition].taken.Load() })
		if err == nil {
			s.of.takes.Passed()
		} else if ctx.Err() == nil {
			s.of.failed(s.of.takes, "cannot find where to consume from; trying again", err)
		}
		return err
	})
}

// take decides where each partition starts, saves that, and tells sarama. It begins those that
// it can, and fails if any is left.
func (s *positions) take(ctx context.Context, claimed []int32, begin func(partition int32, offset int64)) error {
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
	logs, err := of.reader.logs(of.topic.id, claimed)
	if err != nil {
		return err
	}
	type answer struct {
		logs []partitionLog
		err  error
	}
	groups, unread := of.reader.byLeader(logs)
	answers := make(chan answer, len(groups))
	for _, group := range groups { // side by side, so that a silent leader holds up its own partitions only
		of.background.Go(func() {
			logs, err := of.reader.withEnds(group)
			answers <- answer{logs, err}
		})
	}
	for range groups {
		select {
		case a := <-answers:
			unread = errors.Join(unread, a.err, s.takeRead(ctx, saved, a.logs, begin))
		case <-ctx.Done():
			return errors.Join(unread, fmt.Errorf("a partition's leader does not answer: %w", ctx.Err()))
		}
	}
	return unread
}

func (s *positions) takeRead(ctx context.Context, saved map[int32]consumerstore.Position, logs []partitionLog, begin func(partition int32, offset int64)) error {
	of := s.of
	if len(logs) == 0 {
		return nil
	}
	if err := of.awaitTopic(ctx); err != nil {
		return err
	}
	starts, takeovers := make([]start, len(logs)), make([]consumerstore.Takeover, len(logs))
	for i, log := range logs {
		starts[i] = decideStart(saved[log.partition], log, of.trust())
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
		p := s.partitions[start.Partition]
		p.saved, p.passedOn = start.Position, start.offset
		p.mark(start.offset)
		p.taken.Store(true)
		begin(start.Partition, start.offset)
	}
	return nil
}

// keep saves the positions as they move, until ctx ends.
func (s *positions) keep(ctx context.Context) {
	for wait.Sleep(ctx, saveEvery) {
		bounded, cancel := context.WithTimeout(ctx, storeTimeout)
		err := s.save(bounded, time.Since(s.savedAt) > min(resaveEvery, s.of.trust()/4))
		cancel()
		switch {
		case errors.Is(err, consumerstore.ErrPositionTaken):
			s.of.end(err)
		case err == nil:
			s.of.saves.Passed()
		case ctx.Err() == nil:
			s.of.failed(s.of.saves, "cannot save a consumer's position; trying again", err)
		}
	}
}

// save writes the positions that have moved, or all of them.
func (s *positions) save(ctx context.Context, all bool) error {
	var moved []consumerstore.Position
	marks := map[int32]int64{}
	for partition, p := range s.taken() {
		now, marked := p.saved, p.mark(0)
		now.Next, now.End = max(now.Next, marked), max(now.End, p.end.Load())
		if all || now != p.saved || marked != p.passedOn {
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
	if all {
		s.savedAt = time.Now()
	}
	return nil
}
