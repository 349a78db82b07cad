package store

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const pruneBatch = 1000

// Prune has a query delete the rows that are older than keep, until ctx ends, beside any number of peers.
func (s *Store) Prune(ctx context.Context, rows Query, keep time.Duration, t *telemetry.Telemetry) {
	stall := t.Stalls.Watch(rows.Name)
	defer stall.Passed()
	for rest := time.Duration(0); wait.Sleep(ctx, rest); {
		started := time.Now()
		deleted, err := s.pruneBatch(ctx, rows, keep, started)
		if err == nil {
			stall.Passed()
		} else if ctx.Err() == nil {
			stall.Failed(err)
			t.Quiet.Warn("cannot delete old rows; trying again", "error", telemetry.ErrorText(err))
		}
		rest = min(max(keep/4, time.Second), 10*time.Second)
		if deleted == pruneBatch {
			rest = time.Since(started) // leaves other writers half of the time
		}
	}
}

// pruneBatch deletes rows that are old by this process's clock too: the database's may be fast for a moment.
func (s *Store) pruneBatch(ctx context.Context, rows Query, keep time.Duration, now time.Time) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return s.Write(ctx, rows, keep.Seconds(), pruneBatch, TimeArg(now.Add(-keep)))
}
