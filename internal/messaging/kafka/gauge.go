package kafka

import (
	"context"
	"time"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// Gauge measures a subscription's lag from outside its group, so it also works while that is
// paused or stuck. It is for one goroutine.
type Gauge struct {
	source Source
	sub    inboxstore.Subscription
	reader logReader // its client is nil until the first measure
	// waiting has the first unhandled record of each partition, which is fetched only once.
	waiting map[int32]waitingRecord
}

type waitingRecord struct {
	topicID string
	offset  int64
	written time.Time
}

// Gauge returns a gauge that has not yet connected.
func (s Source) Gauge(sub inboxstore.Subscription) *Gauge {
	return &Gauge{source: s, sub: sub, waiting: map[int32]waitingRecord{}}
}

// Measure keeps its connections until ctx ends, or Close.
func (g *Gauge) Measure(ctx context.Context) (lag consumerstore.Lag, err error) {
	if g.reader.client == nil {
		reader, err := g.source.openReader(ctx, g.sub)
		if err != nil {
			return lag, err
		}
		g.reader = reader
	}
	self, err := g.source.member(ctx, g.sub)
	if err != nil {
		return lag, err
	}
	partitions, err := g.source.survey(ctx, g.reader, self)
	if err != nil {
		return lag, err
	}
	lag.NeverWritten = true
	skipsAll := g.source.StartAfter != nil && isNew(partitions)
	for _, p := range partitions {
		lag.NeverWritten = lag.NeverWritten && p.newest == 0
		next := p.start.Next
		if next >= p.newest || skipsAll {
			continue
		}
		first, known := g.waiting[p.partition]
		if !known || first.offset != next || first.topicID != p.topicID {
			first = waitingRecord{topicID: p.topicID, offset: next}
			if first.written, known, err = g.reader.firstRecord(p.partitionLog, next); err != nil {
				return lag, err
			} else if !known {
				continue
			}
			if first.written.Unix() <= 0 || first.written.After(time.Now()) { // it has waited at least since now
				first.written = time.Now()
			}
			g.waiting[p.partition] = first
		}
		lag.Records += p.newest - next
		if lag.OldestAt.IsZero() || first.written.Before(lag.OldestAt) {
			lag.OldestAt = first.written
		}
	}
	return lag, nil
}

// firstRecord returns the time of a log's first record from an offset on. There is none to find where
// only markers and aborted records are left.
func (r logReader) firstRecord(log partitionLog, from int64) (written time.Time, found bool, err error) {
	for range mostPeeks {
		got, err := r.peek(log, from)
		if err != nil || got.found || got.next >= got.stableEnd {
			return got.written, got.found, err
		}
		from = max(got.next, from+1) // sarama leaves out a batch that compaction has emptied
	}
	return written, true, nil
}

// Close lets go of the connections.
func (g *Gauge) Close() {
	if g.reader.client != nil {
		g.reader.close()
		g.reader = logReader{}
	}
}
