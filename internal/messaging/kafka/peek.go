package kafka

import (
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

const (
	// peekBytes is asked for at a time. Kafka sends the first batch whole, however large.
	peekBytes = 16 << 10
	// peekVersion is the first version of a fetch that allows zstd.
	peekVersion = 10
	// mostPeeks bounds one search.
	mostPeeks = 100
)

// peeked is what lies ahead of an offset. Transactions' markers and aborted records take up offsets, but no
// handler gets them, and sarama's consumer passes over them without a word.
type peeked struct {
	// next is the first offset that may hold a record for a handler.
	next int64
	// found says that it does, and written is that record's time.
	found   bool
	written time.Time
	// stableEnd is where a reader of committed records must stop for now.
	stableEnd int64
}

// peekAt looks for a partition's first record from an offset on.
func (r logReader) peekAt(partition int32, from int64) (peeked, error) {
	topic, err := r.describe()
	if err == nil {
		err = topic.checkLeaders([]int32{partition})
	}
	if err != nil {
		return peeked{}, err
	}
	return r.peek(partitionLog{partition: partition, leader: topic.leaders[partition]}, from)
}

// peek is peekAt for a log whose leader is known.
func (r logReader) peek(log partitionLog, from int64) (got peeked, err error) {
	for range mostPeeks {
		block, err := r.fetch(log, from, peekBytes)
		if err != nil {
			return got, err
		}
		if got = readBlock(block, from); got.found || got.next == from || got.next >= got.stableEnd {
			break
		}
		from = got.next
	}
	return got, nil
}

func (r logReader) fetch(log partitionLog, from int64, bytes int32) (*sarama.FetchResponseBlock, error) {
	request := &sarama.FetchRequest{Version: peekVersion, MaxBytes: math.MaxInt32, Isolation: sarama.ReadCommitted, SessionEpoch: -1}
	request.AddBlock(r.sub.Topic, log.partition, from, bytes, -1)
	response, err := askLeader(r, log, func(b *sarama.Broker) (*sarama.FetchResponse, error) { return b.Fetch(request) })
	if err != nil {
		return nil, err
	}
	block := response.GetBlock(r.sub.Topic, log.partition)
	if block == nil {
		return nil, sarama.ErrIncompleteResponse
	} else if !errors.Is(block.Err, sarama.ErrNoError) {
		return nil, block.Err
	}
	return block, nil
}

// readBlock reads a block that was fetched from an offset as read_committed.
func readBlock(block *sarama.FetchResponseBlock, from int64) peeked {
	got := peeked{next: from, stableEnd: block.LastStableOffset}
	for batch, forHandlers := range batchesOf(block) {
		if batch == nil {
			got.found = true
			return got
		}
		first := slices.IndexFunc(batch.Records, func(r *sarama.Record) bool { return batch.FirstOffset+r.OffsetDelta >= from })
		if forHandlers && first >= 0 {
			got.found, got.written = true, timeOf(batch, batch.Records[first])
			return got
		}
		got.next = max(got.next, batch.LastOffset()+1)
	}
	return got
}

// batchesOf yields a block's whole batches, and whether each is for handlers: not a marker, and not aborted.
// A batch is nil if its format is from before Kafka 0.11.
func batchesOf(block *sarama.FetchResponseBlock) iter.Seq2[*sarama.RecordBatch, bool] {
	return func(yield func(*sarama.RecordBatch, bool) bool) {
		aborted := block.AbortedTransactions
		for _, set := range block.RecordsSet {
			batch, forHandlers := set.RecordBatch, true
			itsOwn := func(t *sarama.AbortedTransaction) bool {
				return t.ProducerID == batch.ProducerID && t.FirstOffset <= batch.LastOffset()
			}
			switch {
			case batch == nil:
			case batch.PartialTrailingRecord:
				return
			case batch.Control:
				aborted, forHandlers = slices.DeleteFunc(aborted, itsOwn), false
			case batch.IsTransactional:
				forHandlers = !slices.ContainsFunc(aborted, itsOwn)
			}
			if !yield(batch, forHandlers) {
				return
			}
		}
	}
}

func timeOf(batch *sarama.RecordBatch, record *sarama.Record) time.Time {
	if batch.LogAppendTime {
		return batch.MaxTimestamp
	}
	return batch.FirstTimestamp.Add(record.TimestampDelta)
}
