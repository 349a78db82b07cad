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
	if lag, err = g.measure(ctx); err != nil {
		g.Close()
	}
	return lag, err
}

func (g *Gauge) measure(ctx context.Context) (consumerstore.Lag, error) {
	partitions, err := g.source.survey(ctx, g.reader)
	if err != nil {
		return consumerstore.Lag{}, err
	}
	lag, skipsAll := consumerstore.Lag{NeverWritten: true}, g.source.StartAfter != nil && isNew(partitions)
	for _, p := range partitions {
		lag.NeverWritten = lag.NeverWritten && p.newest == 0
		next := p.handled()
		if next >= p.newest || skipsAll {
			continue
		}
		first, known := g.waiting[p.partition]
		if !known || first.offset != next || first.topicID != p.topicID {
			first = waitingRecord{topicID: p.topicID, offset: next}
			if first.written, known, err = g.reader.firstRecord(p.partition, next); err != nil {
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

// handled is the first offset that no replica has handled. One of the first release saves no
// position, so the group's offset counts too.
func (p surveyed) handled() int64 {
	if p.start.Replaced || p.committed > p.newest {
		return p.start.Next
	}
	return max(p.start.Next, p.committed)
}

// Close ends the connections.
func (g *Gauge) Close() {
	if g.reader.client != nil {
		_ = g.reader.client.Close()
		g.reader = logReader{}
	}
}
