package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

const pruneBatch = 1000

// Retained is a kind of row that is kept for a time after its work is done.
type Retained string

// The retained rows, each by the name of the query that deletes a batch.
const (
	SentEvents   Retained = "prune_outbox"
	FinishedRuns Retained = "prune_runs"
	InboxRows    Retained = "prune_inbox"
)

// Prune deletes rows older than keep until ctx ends, beside any number of peers.
func (s *Store) Prune(ctx context.Context, rows Retained, keep time.Duration, log *slog.Logger) {
	for rest := time.Duration(0); wait.Sleep(ctx, rest); {
		started := time.Now()
		bounded, cancel := context.WithTimeout(ctx, time.Minute)
		deleted, err := s.write(bounded, string(rows), keep.Seconds(), pruneBatch)
		cancel()
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot delete old rows; trying again", "error", telemetry.ErrorText(err))
		}
		rest = min(max(keep/4, time.Second), 10*time.Second)
		if deleted == pruneBatch {
			rest = time.Since(started) // leaves other writers half of the time
		}
	}
}
