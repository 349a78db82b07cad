package store

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const pruneBatch = 1000

// Retained is a kind of row that is kept for a time after its work is done.
type Retained string

// The retained rows, each by the name of the query that deletes a batch.
const (
	SentEvents    Retained = "prune_outbox"
	FinishedRuns  Retained = "prune_runs"
	RecordedTries Retained = "prune_tries"
	InboxRows     Retained = "prune_inbox"
	SkippedOutbox Retained = "prune_skipped_outbox"
	SkippedParked Retained = "prune_skipped_parked"
)

// Prune deletes rows older than keep until ctx ends, beside any number of peers.
func (s *Store) Prune(ctx context.Context, rows Retained, keep time.Duration, t *telemetry.Telemetry) {
	stall := t.Stalls.Watch(string(rows))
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
func (s *Store) pruneBatch(ctx context.Context, rows Retained, keep time.Duration, now time.Time) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return s.write(ctx, string(rows), keep.Seconds(), pruneBatch, timeArg(now.Add(-keep)))
}
