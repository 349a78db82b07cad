package kafka

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/wait"
)

var errRewritten = errors.New("a partition has lost its newest records, and others have taken their offsets")

// doubt is what must be compared with a partition's log again. sarama does not check leader epochs,
// so after a change of leader it may go on from the middle of records that have replaced those it read.
type doubt struct {
	refetches atomic.Int64 // as last seen

	mu sync.Mutex
	// Records before vouched are known to belong together. sarama may still hold some of the old log, up to until.
	vouched, until int64
}

func (d *doubt) isNew(t *trouble) bool { return d.refetches.Load() != t.refetches.Load() }

// confirm returns a channel that closes once vouch has passed.
func (s *session) confirm(claim sarama.ConsumerGroupClaim) <-chan struct{} {
	confirmed := make(chan struct{})
	s.of.background.Go(func() {
		if s.vouch(claim) == nil {
			close(confirmed)
		}
	})
	return confirmed
}

// vouch returns once all that was read of a partition before the call is known to come from one log, and the
// database to have all that was handled. It fails only if the session ends, which it may cause.
func (s *session) vouch(claim sarama.ConsumerGroupClaim) error {
	for {
		if err := s.of.topic.await(s.ctx); err != nil {
			return err
		}
		switch differs, err := s.compare(claim); {
		case err == nil && differs: // the next owner finds out whether the saved position is among what was lost
			s.of.end(errRewritten)
			return errRewritten
		case err == nil:
			return nil
		case s.ctx.Err() == nil:
			s.of.trouble.note(err)
		}
		if !wait.Sleep(s.ctx, topicPoll/4) {
			return s.ctx.Err()
		}
	}
}

// compare asks Kafka only while there is a doubt.
func (s *session) compare(claim sarama.ConsumerGroupClaim) (differs bool, err error) {
	p := s.partitions[claim.Partition()]
	d := &p.doubt
	d.mu.Lock()
	defer d.mu.Unlock()
	read, until := p.readSince(d.vouched)
	if refetches := s.of.trouble.refetches.Load(); d.refetches.Swap(refetches) != refetches { // after the records, so that it is no older
		d.until = max(until, claim.HighWaterMarkOffset()) + 1
	}
	if d.vouched < d.until && len(read) > 0 {
		log, err := s.of.reader.log(claim.Partition())
		if err != nil {
			return false, err
		}
		if differs, err := s.of.reader.differs(log, read, until); differs || err != nil {
			return differs, err
		}
	}
	d.vouched = until
	return false, nil
}
