package kafka

import (
	"bytes"
	"context"

	"github.com/IBM/sarama"
)

const (
	// readAheadBytes of a partition are kept, and taken again when half is used. The other half
	// lasts while sarama resumes fetching.
	readAheadBytes = 2 << 20
	// recordStructBytes is about what sarama allocates around a record.
	recordStructBytes = 256
)

// readAhead is a claim that takes its records in bursts. sarama fetches for no partition of a
// broker while one of them is still taking its last fetch, unless that one takes nothing for
// 200ms. Read at a handler's steady pace, one backlog would hold up all its neighbours.
//
// It passes a record on only after a call of confirm, made once it had the record, has passed.
type readAhead struct {
	sarama.ConsumerGroupClaim
	records chan *sarama.ConsumerMessage
}

func newReadAhead(ctx context.Context, claim sarama.ConsumerGroupClaim, confirm func() <-chan struct{}) readAhead {
	r := readAhead{ConsumerGroupClaim: claim, records: make(chan *sarama.ConsumerMessage)}
	go r.pass(ctx, claim.Messages(), confirm)
	return r
}

func (r readAhead) Messages() <-chan *sarama.ConsumerMessage { return r.records }

func (r readAhead) pass(ctx context.Context, fetched <-chan *sarama.ConsumerMessage, confirm func() <-chan struct{}) {
	defer close(r.records)
	var (
		queue            []*sarama.ConsumerMessage
		asked, confirmed int // counts of records at the front of the queue
		answer           <-chan struct{}
	)
	for held, filling := 0, true; fetched != nil || len(queue) > 0; {
		var (
			in   <-chan *sarama.ConsumerMessage
			out  chan<- *sarama.ConsumerMessage
			next *sarama.ConsumerMessage
		)
		if filling {
			in = fetched
		}
		if confirmed > 0 {
			out, next = r.records, queue[0]
		} else if answer == nil && len(queue) > 0 && len(in) == 0 {
			asked, answer = len(queue), confirm()
		}
		select {
		case <-answer:
			confirmed, answer = asked, nil
		case record, open := <-in:
			if !open {
				fetched = nil
				continue
			}
			queue, held = append(queue, detached(record)), held+heldBytes(record)
			filling = held < readAheadBytes
		case out <- next:
			queue[0] = nil
			queue, held, confirmed = queue[1:], held-heldBytes(next), confirmed-1
			filling = filling || held <= readAheadBytes/2
		case <-ctx.Done():
			return
		}
	}
}

// detached copies a record's bytes, which would keep alive a whole fetch of many partitions.
func detached(record *sarama.ConsumerMessage) *sarama.ConsumerMessage {
	record.Key, record.Value = bytes.Clone(record.Key), bytes.Clone(record.Value)
	headers := make([]*sarama.RecordHeader, len(record.Headers))
	for i, header := range record.Headers {
		headers[i] = &sarama.RecordHeader{Key: bytes.Clone(header.Key), Value: bytes.Clone(header.Value)}
	}
	record.Headers = headers
	return record
}

func heldBytes(record *sarama.ConsumerMessage) int {
	size := recordStructBytes + len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}
