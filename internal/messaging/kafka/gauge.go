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
	// held says that it is the first of a transaction that is still open, and written is when that was first seen.
	held bool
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
	partitions, err := g.survey(ctx)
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
		first, found, err := g.firstWaiting(p.partitionLog, next)
		if err != nil {
			return lag, err
		} else if !found {
			continue
		}
		lag.Records += p.newest - next
		if lag.OldestAt.IsZero() || first.written.Before(lag.OldestAt) {
			lag.OldestAt = first.written
		}
	}
	return lag, nil
}

// Ping fails if no broker answers.
func (g *Gauge) Ping(ctx context.Context) error {
	return g.source.Kafka.Ping(ctx, g.source.Kafka.Config.SessionTimeout)
}

// survey is the source's, with the statements that all of the client's gauges share.
func (g *Gauge) survey(ctx context.Context) ([]surveyed, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	schema, err := g.source.Routine.Identity.Do(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	saved, err := g.source.Routine.Positions.Do(ctx, g.sub)
	if err != nil {
		return nil, err
	}
	logs, err := g.reader.logs(nil)
	return surveyOf(g.source.memberIn(schema, g.sub), saved[g.sub], logs), err
}

// firstWaiting returns the record that a partition's consumer waits for, if there is one.
func (g *Gauge) firstWaiting(log partitionLog, next int64) (first waitingRecord, found bool, err error) {
	last, known := g.waiting[log.partition]
	if known = known && last.topicID == log.topicID; known && !last.held && last.offset == next {
		return last, true, nil
	}
	got, err := g.reader.firstRecord(log, next)
	if err != nil || !got.found && got.stableEnd >= log.newest {
		return first, false, err
	}
	first = waitingRecord{topicID: log.topicID, offset: next, written: got.written}
	if !got.found {
		first.offset, first.held = got.stableEnd, true
		if known && last.held && last.offset == first.offset {
			first.written = last.written
			g.source.Telemetry.Quiet.Warn("a producer's open Kafka transaction holds back a partition: end it, or see kafka-transactions.sh",
				"consumer", g.sub.Consumer, "topic", g.sub.Topic, "partition", log.partition, "offset", first.offset)
		}
	}
	if first.written.Unix() <= 0 || first.written.After(time.Now()) { // it has waited at least since now
		first.written = time.Now()
	}
	g.waiting[log.partition] = first
	return first, true, nil
}

// firstRecord looks for a log's first record from an offset on. There is none to find where only markers
// and aborted records are left, or an open transaction comes first.
func (r logReader) firstRecord(log partitionLog, from int64) (peeked, error) {
	for range mostPeeks {
		got, err := r.peek(log, from)
		if err != nil || got.found || got.next >= got.stableEnd {
			return got, err
		}
		from = max(got.next, from+1) // sarama leaves out a batch that compaction has emptied
	}
	return peeked{found: true}, nil
}

// Close lets go of the connections.
func (g *Gauge) Close() {
	if g.reader.client != nil {
		g.reader.close()
		g.reader = logReader{}
	}
}
