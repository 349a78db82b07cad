package kafka

import (
	"context"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/wait"
)

const (
	// aheadBytes of decompressed records are divided equally among a session's partitions. What
	// comes beyond a share is kept only while they all hold less than this, so they never hold twice as much.
	aheadBytes = 16 << 20
	// largestShare is enough to keep any handler busy during a fetch.
	largestShare = 2 << 20
	// firstAsk gets one batch, since nothing is known yet of how far a partition's records expand.
	firstAsk = 1
	// askGrowth bounds each rise, since an answer that fetchBytes cut short expands less than it seems to.
	askGrowth = 4
)

// feed is one partition's records that are fetched and not yet passed on. The fetcher's lock guards it.
type feed struct {
	partition int32
	out       chan *sarama.ConsumerMessage
	arrived   wait.Signal

	leader     *leader // nil while it is being looked for
	epoch      int32
	failures   int
	ask        int  // bytes on the wire
	compressed bool // some batch has been
	reach

	queue []queued
	held  int
}

// reach is how far a partition has been fetched.
type reach struct {
	// No offset from afterRecords up to next holds anything for a handler.
	afterRecords, next int64
	end                int64 // of the log
}

type queued struct {
	record    *sarama.ConsumerMessage
	confirmed <-chan struct{} // closed once it is known to come from the subscription's topic
}

// hungry reports whether the partition is to be fetched. One that is stuck is left out, and delays no other.
func (f *fetcher) hungry(p *feed) bool { return p.held < f.share/2 }

// resize sets the next request so that its answer decompresses to about the bytes wanted. Kafka
// limits only what is on the wire, and sarama decompresses all of an answer before it returns.
func (p *feed) resize(wanted int, got fetched, caughtUp bool) {
	p.compressed = p.compressed || got.compressed
	switch {
	case got.bytes == 0:
	case !p.compressed:
		p.ask = min(wanted, fetchBytes)
	default:
		most := min(p.ask*askGrowth, fetchBytes)
		if caughtUp { // the answer may have been far smaller than was asked
			most = p.ask
		}
		p.ask = int(max(firstAsk, min(int64(most), int64(p.ask)*int64(wanted)/int64(got.bytes))))
	}
}

// keep queues the records that there is room for. The rest are dropped, and fetched again later.
func (f *fetcher) keep(p *feed, got fetched, confirmed <-chan struct{}) {
	p.next = got.next
	for _, record := range got.records {
		if p.held >= f.share && f.held >= aheadBytes {
			p.next = record.Offset
			break
		}
		detach(record)
		record.Topic, record.Partition = f.topic, p.partition
		size := heldBytes(record)
		p.queue, p.afterRecords = append(p.queue, queued{record, confirmed}), record.Offset+1
		p.held, f.held = p.held+size, f.held+size
		p.arrived.Raise()
	}
}

// pass gives a partition's records to the subscriber, until ctx ends.
func (f *fetcher) pass(ctx context.Context, p *feed) {
	for receive(ctx, p.arrived) {
		for next, ok := f.pop(p); ok; next, ok = f.pop(p) {
			if !receive(ctx, next.confirmed) {
				return
			}
			select {
			case p.out <- next.record:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (f *fetcher) pop(p *feed) (next queued, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(p.queue) == 0 {
		return next, false
	}
	next, p.queue[0] = p.queue[0], queued{}
	size, wasHungry := heldBytes(next.record), f.hungry(p)
	p.queue, p.held, f.held = p.queue[1:], p.held-size, f.held-size
	if p.leader != nil && !wasHungry && f.hungry(p) {
		p.leader.wanted.Raise()
	}
	return next, true
}

func (f *fetcher) reach(partition int32) reach {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.feeds[partition].reach
}

// receive reports false if ctx ended first.
func receive(ctx context.Context, from <-chan struct{}) bool {
	select {
	case <-from:
		return true
	case <-ctx.Done():
		return false
	}
}
