package kafka

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/IBM/sarama"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// fingerprintOf covers what compaction and mirroring leave as it is.
func fingerprintOf(offset int64, written time.Time, key, value []byte, headers []*sarama.RecordHeader) consumerstore.Fingerprint {
	sum := crc32.ChecksumIEEE(binary.AppendVarint(nil, written.UnixMilli()))
	sum = crc32.Update(crc32.Update(sum, crc32.IEEETable, key), crc32.IEEETable, value)
	for _, header := range headers {
		sum = crc32.Update(sum, crc32.IEEETable, header.Value)
	}
	return consumerstore.Fingerprint{End: offset + 1, Sum: sum}
}

// differs reports whether a log has lost its tail since some records were read, which were all that it had from the
// first of them up to an offset. A record that is merely gone proves nothing, because of retention and compaction.
func (r logReader) differs(log partitionLog, read []consumerstore.Fingerprint, until int64) (bool, error) {
	if len(read) == 0 {
		return false, nil
	} else if until > log.newest {
		return true, nil
	}
	sums := make(map[int64]uint32, len(read))
	for _, f := range read {
		sums[f.End-1] = f.Sum
	}
	bytes := int32(min(len(read)*peekBytes, largestFetch)) // that bounds it
	for from := max(read[0].End-1, log.oldest); from < until; {
		block, err := r.fetch(log, from, bytes)
		if err != nil {
			return false, err
		}
		next := from + 1 // sarama leaves out a batch that compaction has emptied
		for batch, forHandlers := range batchesOf(block) {
			if batch == nil {
				return false, nil
			} else if batchDiffers(batch, forHandlers, sums, from, until) {
				return true, nil
			}
			next = max(next, batch.LastOffset()+1)
		}
		if from = next; from >= block.LastStableOffset {
			break
		}
	}
	return false, nil
}

// batchDiffers compares the records of a batch that lie between two offsets with the checksums of those that were read.
func batchDiffers(batch *sarama.RecordBatch, forHandlers bool, sums map[int64]uint32, from, until int64) bool {
	for _, record := range batch.Records {
		offset := batch.FirstOffset + record.OffsetDelta
		if offset < from || offset >= until {
			continue
		}
		sum, wasRead := sums[offset]
		if wasRead != forHandlers || wasRead && sum != fingerprintOf(offset, timeOf(batch, record), record.Key, record.Value, record.Headers).Sum {
			return true
		}
	}
	return false
}
