package kafka

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/IBM/sarama"
)

// recordStructBytes is about what is allocated around a record.
const recordStructBytes = 256

// fetched is one partition's part of the answer to a fetch.
type fetched struct {
	// records are the committed ones from the offset that was asked for. They share the answer's memory.
	records []*sarama.ConsumerMessage
	// next is where to fetch from after them, which is past any markers and aborted records.
	next int64
	// bytes is the decompressed size of all that came, whether or not it is for a handler.
	bytes      int
	compressed bool
}

// unpack reads a block that was fetched from an offset as read_committed.
func unpack(block *sarama.FetchResponseBlock, from int64) fetched {
	got, aborted := fetched{next: from}, slices.Clone(block.AbortedTransactions)
	for _, set := range block.RecordsSet {
		batch := set.RecordBatch
		if batch == nil {
			got.addLegacy(set.MsgSet)
			continue
		}
		if batch.PartialTrailingRecord {
			got.next = max(got.next, batch.FirstOffset) // any batches before it were empty
			break
		}
		itsOwn := func(t *sarama.AbortedTransaction) bool {
			return t.ProducerID == batch.ProducerID && t.FirstOffset <= batch.LastOffset()
		}
		if batch.Control {
			aborted = slices.DeleteFunc(aborted, itsOwn)
		}
		got.addBatch(batch, !batch.Control && (!batch.IsTransactional || !slices.ContainsFunc(aborted, itsOwn)))
	}
	if len(block.RecordsSet) == 0 {
		got.next = max(got.next, pastEmptyBatches(block))
	}
	return got
}

func (f *fetched) addBatch(batch *sarama.RecordBatch, committed bool) {
	f.compressed = f.compressed || batch.Codec != sarama.CompressionNone
	for _, r := range batch.Records {
		at := batch.FirstTimestamp.Add(r.TimestampDelta)
		if batch.LogAppendTime {
			at = batch.MaxTimestamp
		}
		f.add(&sarama.ConsumerMessage{Offset: batch.FirstOffset + r.OffsetDelta, Timestamp: at, Key: r.Key, Value: r.Value, Headers: r.Headers}, committed)
	}
	f.next = max(f.next, batch.LastOffset()+1) // compaction may have removed its last records
}

// addLegacy reads the formats from before Kafka 0.11, which an old log may still hold.
func (f *fetched) addLegacy(set *sarama.MessageSet) {
	for _, outer := range set.Messages {
		f.compressed = f.compressed || outer.Msg.Codec != sarama.CompressionNone
		inner := outer.Messages()
		for _, m := range inner {
			record := &sarama.ConsumerMessage{Offset: m.Offset, Timestamp: m.Msg.Timestamp, Key: m.Msg.Key, Value: m.Msg.Value}
			if m.Msg.Version > 0 { // its offset is relative, and the wrapper has the last one's
				record.Offset += outer.Offset - inner[len(inner)-1].Offset
			}
			if outer.Msg.LogAppendTime {
				record.Timestamp = outer.Msg.Timestamp
			}
			f.add(record, true)
		}
	}
}

func (f *fetched) add(record *sarama.ConsumerMessage, committed bool) {
	f.bytes += heldBytes(record)
	if committed && record.Offset >= f.next { // a batch comes whole, from before the offset
		f.records, f.next = append(f.records, record), record.Offset+1
	}
}

// pastEmptyBatches returns the offset after batches that compaction has emptied, or 0. sarama
// leaves them out of a block and keeps that offset private. Without it they would be fetched for ever.
func pastEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	if next := reflect.Indirect(reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset")); next.CanInt() {
		return next.Int()
	}
	return 0
}

// detach copies a record's bytes, which would keep alive a whole batch or a whole answer.
func detach(record *sarama.ConsumerMessage) {
	record.Key, record.Value = bytes.Clone(record.Key), bytes.Clone(record.Value)
	headers := make([]*sarama.RecordHeader, len(record.Headers))
	for i, header := range record.Headers {
		headers[i] = &sarama.RecordHeader{Key: bytes.Clone(header.Key), Value: bytes.Clone(header.Value)}
	}
	record.Headers = headers
}

func heldBytes(record *sarama.ConsumerMessage) int {
	size := recordStructBytes + len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}
