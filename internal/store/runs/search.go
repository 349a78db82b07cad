package runstore

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

// The headers of a run that name the event which led to it. The SQL of searches and erasures spells them too.
const (
	CauseIDHeader = "cause_id"
	// CauseHashHeader has, in hex, the inbox's hash of the event's key, or of its id if it has no key.
	CauseHashHeader = "cause_hash"
)

// FoundRun is a run, and what ties it to events.
type FoundRun struct {
	RunEntry
	Correlation, CauseID, CauseHash string
}

// SearchRuns returns the newest runs whose id, unique key, correlation id or cause is among the clues.
func SearchRuns(ctx context.Context, s *store.Store, clues searchstore.Clues) ([]FoundRun, error) {
	clues.Texts = slices.Clone(clues.Texts)
	for _, hash := range clues.KeyHashes {
		clues.Texts = append(clues.Texts, hex.EncodeToString(hash))
	}
	return store.Collect(ctx, s, queries.Named("search_runs"), func(r *FoundRun) []any {
		return append(runColumns(&r.RunEntry), &r.Correlation, &r.CauseID, &r.CauseHash)
	}, clues.TextList(s), clues.Limit, clues.StuckFirst)
}
