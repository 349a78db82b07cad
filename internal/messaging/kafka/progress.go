package kafka

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// progress is one partition's, in one session.
type progress struct {
	saved   consumerstore.Position
	end     atomic.Int64 // of the log, when last seen
	doubt   doubt
	holding *holding

	mu     sync.Mutex
	marked int64 // everything before it is finished
	// read has the last record before marked, if that is known, and all that were fetched after it.
	read []consumerstore.Fingerprint
}

func newProgress(start consumerstore.Position, refetches int64) *progress {
	p := &progress{saved: start, marked: start.Next}
	p.doubt.refetches.Store(refetches)
	if start.Last.End > 0 {
		p.read = append(p.read, start.Last)
	}
	return p
}

func (p *progress) fetched(record *sarama.ConsumerMessage) {
	fingerprint := fingerprintOf(record.Offset, record.Timestamp, record.Key, record.Value, record.Headers)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read = append(p.read, fingerprint)
}

// mark never moves back, and returns where the mark is.
func (p *progress) mark(offset int64) (marked int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.marked = max(p.marked, offset)
	for len(p.read) > 1 && p.read[1].End <= p.marked {
		p.read = p.read[1:]
	}
	return p.marked
}

// position is the one to save now.
func (p *progress) position() consumerstore.Position {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.saved
	now.Next, now.End = p.marked, max(now.End, p.end.Load())
	if len(p.read) > 0 && p.read[0].End <= p.marked {
		now.Last = p.read[0]
	}
	return now
}

// readSince returns the last record before an offset and all after it, and the offset up to which no other was there.
// Later calls of fetched leave the result as it is.
func (p *progress) readSince(offset int64) (read []consumerstore.Fingerprint, until int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.read) == 0 {
		return nil, p.marked
	}
	after, _ := slices.BinarySearchFunc(p.read, offset+1, func(f consumerstore.Fingerprint, end int64) int { return cmp.Compare(f.End, end) })
	return p.read[max(0, after-1):], max(p.marked, p.read[len(p.read)-1].End)
}
