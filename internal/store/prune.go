package store

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/telemetry"
)

const pruneBatch = 1000

// Prune has a query delete the rows that are older than keep, until ctx ends, beside any number of peers.
func (s *Store) Prune(ctx context.Context, rows Query, keep time.Duration, t *telemetry.Telemetry) {
	t.Loop(rows.Name, "cannot delete old rows; trying again").Repeat(ctx, nil, func() (time.Duration, error) {
		started := time.Now()
		deleted, err := s.pruneBatch(ctx, rows, keep, started)
		if deleted == pruneBatch {
			return time.Since(started), err // leaves other writers half of the time
		}
		return min(max(keep/4, time.Second), 10*time.Second), err
	})
}

// pruneBatch deletes rows that are old by this process's clock too: the database's may be fast for a moment.
func (s *Store) pruneBatch(ctx context.Context, rows Query, keep time.Duration, now time.Time) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if _, err := s.AgreedNow(ctx); err != nil {
		return 0, err
	}
	return s.Write(ctx, rows, keep.Seconds(), pruneBatch, TimeArg(now.Add(-keep)))
}
