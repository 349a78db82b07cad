package kafka

import (
	"cmp"
	"context"

	"github.com/IBM/sarama"
)

const (
	// A session asks for sessionFetchBytes at a time, as Kafka stores them, divided among its partitions.
	sessionFetchBytes           = 5.5 * (1 << 20)
	smallestFetch, largestFetch = 16 << 10, 1 << 20
)

// fetchBytes is how much to ask of each partition. sarama holds one answer for each, decompressed, until all of it is taken.
func fetchBytes(configured, partitions int) int32 {
	share := int(sessionFetchBytes) / max(1, partitions)
	return int32(cmp.Or(configured, min(max(share, smallestFetch), largestFetch))) // the configuration bounds it
}

// readAhead is a claim that takes its records in bursts. sarama fetches for no partition of a broker while one of
// them is still taking its last answer, unless that one takes nothing for 200 ms. Read at a handler's steady pace,
// one backlog would hold up all its neighbours.
type readAhead struct {
	sarama.ConsumerGroupClaim
	holding *holding
	records chan *sarama.ConsumerMessage
}

func (r readAhead) Messages() <-chan *sarama.ConsumerMessage { return r.records }

// run takes records while its holding has room. It shows each to note, and passes it on
// only after a call of confirm, made once it had the record, has been answered.
func (r readAhead) run(ctx context.Context, note func(*sarama.ConsumerMessage), confirm func() <-chan struct{}) {
	defer close(r.records)
	var (
		fetched          = r.ConsumerGroupClaim.Messages()
		queue            []*sarama.ConsumerMessage
		asked, confirmed int // counts of records at the front of the queue
		answer           <-chan struct{}
	)
	for fetched != nil || len(queue) > 0 {
		var (
			in   <-chan *sarama.ConsumerMessage
			out  chan<- *sarama.ConsumerMessage
			next *sarama.ConsumerMessage
		)
		if !r.holding.isFull() {
			if in = fetched; len(fetched) == 0 {
				r.holding.fetches.Resume()
			}
		}
		if confirmed > 0 {
			out, next = r.records, queue[0]
		}
		if answer == nil && confirmed < len(queue) {
			asked, answer = len(queue), confirm()
		}
		select {
		case record, open := <-in:
			if !open {
				fetched = nil
				continue
			}
			note(record)
			r.holding.take(record)
			queue = append(queue, detached(record))
		case <-r.holding.eased:
		case <-answer:
			confirmed, answer = asked, nil
		case out <- next:
			queue[0] = nil
			queue, asked, confirmed = queue[1:], asked-1, confirmed-1
		case <-ctx.Done():
			return
		}
	}
}

// detached copies a record's bytes, which would keep alive a whole answer for many partitions.
func detached(record *sarama.ConsumerMessage) *sarama.ConsumerMessage {
	own := make([]byte, 0, sizeOf(record)-recordOverhead)
	move := func(data *[]byte) {
		if start := len(own); *data != nil {
			own = append(own, *data...)
			*data = own[start:len(own):len(own)]
		}
	}
	move(&record.Key)
	move(&record.Value)
	for _, header := range record.Headers {
		move(&header.Key)
		move(&header.Value)
	}
	return record
}
