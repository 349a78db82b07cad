package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

// clockTolerance is how far ahead of ours the clock of a producer may be, for its records to count as new.
const clockTolerance = time.Minute

// isNew reports whether nobody has ever consumed any of the partitions as this subscription.
func isNew(partitions []surveyed) bool {
	return !slices.ContainsFunc(partitions, func(p surveyed) bool { return p.saved.Epoch > 0 || p.committed != noOffset })
}

// startAtNewest saves the end of every partition as a new subscription's position, all or none. Each
// owner then commits it. A partition that is added later has none, and is read from its start.
func (s *subscription) startAtNewest(ctx context.Context) error {
	if saved, err := consumerstore.Positions(ctx, s.Store, s.Subscription); err != nil || len(saved) > 0 {
		return err
	}
	partitions, err := s.survey(ctx, s.reader, s.self)
	if err != nil || !isNew(partitions) {
		return err
	}
	ends := make([]consumerstore.Takeover, len(partitions))
	for i, p := range partitions {
		// It may have taken many tries to get here, and what was written meanwhile is wanted.
		offset, err := s.reader.firstWrittenSince(p.partitionLog, s.StartAfter())
		if err != nil {
			return err
		}
		ends[i] = p.start.movedTo(offset)
		ends[i].First = offset
	}
	if err := consumerstore.BeginAt(ctx, s.Store, s.Subscription, s.StartAfter(), ends); !errors.Is(err, consumerstore.ErrPositionTaken) { // else a replica was first
		return err
	}
	return nil
}

// firstWrittenSince returns the offset of the first record that is dated between a time and now, or the log's end.
// Kafka's own search stops at any later date, which an old record from a fast clock also has.
func (r logReader) firstWrittenSince(log partitionLog, since time.Time) (int64, error) {
	from, err := r.find(log, At(since.Add(time.Millisecond)))
	low, high := from, log.newest
	for probe := low; low < high && err == nil; probe = low + (high-low)/2 {
		var got peeked
		got, err = r.peek(log, probe)
		if !got.found || got.written.UnixMilli() > since.UnixMilli() && time.Until(got.written) < clockTolerance {
			high = probe
		} else {
			low = probe + 1
		}
	}
	return low, err
}
