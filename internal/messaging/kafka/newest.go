package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	consumerstore "github.com/millrace/millrace/internal/store/consumers"
)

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
	partitions, err := s.survey(ctx, s.reader)
	if err != nil || !isNew(partitions) {
		return err
	}
	ends := make([]consumerstore.Takeover, len(partitions))
	for i, p := range partitions {
		// It may have taken many tries to get here, and what was written meanwhile is wanted.
		offset, err := s.reader.find(p.partitionLog, At(s.StartAfter().Add(time.Millisecond)))
		if err != nil {
			return err
		}
		ends[i] = p.movedTo(offset)
	}
	if err := consumerstore.TakePositions(ctx, s.Store, s.Subscription, ends); !errors.Is(err, consumerstore.ErrPositionTaken) { // else a replica was first
		return err
	}
	return nil
}
