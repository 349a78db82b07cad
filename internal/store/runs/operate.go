package runstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// ErrTwin marks a retry that would give two unfinished runs one unique key.
var ErrTwin = errors.New("a run has just moved on, or another with its unique key is unfinished; nothing was changed")

// RunEntry is a run without its arguments and checkpoint.
type RunEntry struct {
	Seq                                       int64
	ID, Kind, UniqueKey, State                string
	Failures, Crashes                         int
	LastError                                 string
	CreatedAt, DueAt, CancelledAt, FinishedAt time.Time
	DeferredAt, HookDoneAt                    time.Time
	OwesHook                                  bool
	HookError                                 string
}

func runColumns(r *RunEntry) []any {
	return []any{
		&r.Seq, &r.ID, &r.Kind, &r.UniqueKey, &r.State, &r.Failures, &r.Crashes, &r.LastError,
		store.TimeColumn(&r.CreatedAt), store.TimeColumn(&r.DueAt), store.TimeColumn(&r.CancelledAt), store.TimeColumn(&r.FinishedAt),
		store.TimeColumn(&r.DeferredAt), &r.OwesHook, &r.HookError, store.TimeColumn(&r.HookDoneAt),
	}
}

// ListRuns lists the runs in a state, or "all", newest first. The filter's key is the unique key.
func ListRuns(ctx context.Context, s *store.Store, state string, f store.Filter) ([]RunEntry, error) {
	q, args := listQuery(state, f)
	return store.Collect(ctx, s, q, runColumns, args...)
}

func listQuery(state string, f store.Filter) (store.Query, []any) {
	var narrowing string
	switch {
	case state == Failed:
		narrowing = "narrow_to_failed"
	case f.Key != "":
		narrowing = "narrow_to_key"
	case state == "waiting" || state == "running":
		narrowing = "narrow_to_unfinished"
	}
	return queries.Named("list_runs").Narrowed(narrowing), []any{state, f.Kind, f.Limit, f.Key, store.List(f.Seqs), f.Error, f.After.Seq}
}

// FindRun looks a run up by its id.
func FindRun(ctx context.Context, s *store.Store, id string) (RunEntry, bool, error) {
	return store.First(ctx, s, queries.Named("find_run"), runColumns, id)
}

// RunContent is a run's JSON, which may no longer decode.
type RunContent struct {
	Args       string
	Checkpoint sql.NullString
}

// ReadRunContent reads a run's arguments and checkpoint.
func ReadRunContent(ctx context.Context, s *store.Store, seq int64) (RunContent, error) {
	content, _, err := store.First(ctx, s, queries.Named("read_run_content"), func(c *RunContent) []any { return []any{&c.Args, &c.Checkpoint} }, seq)
	return content, err
}

// RetryRuns makes all these distinct runs due now, or none. Finished ones get their attempts back.
func RetryRuns(ctx context.Context, s *store.Store, seqs []int64) error {
	return s.ChangeAll(ctx, queries.Named("retry_runs"), ErrTwin, seqs, false)
}

// RetryFailedRuns starts those of these failed runs that their unique keys and their hooks allow, and returns how many.
func RetryFailedRuns(ctx context.Context, s *store.Store, seqs []int64) (int64, error) {
	return s.Write(ctx, queries.Named("retry_runs"), store.List(seqs), true)
}

// CancelRuns cancels all these distinct runs, or none.
func CancelRuns(ctx context.Context, s *store.Store, seqs []int64) error {
	return s.ChangeAll(ctx, queries.Named("cancel_runs"), store.ErrChanged, seqs, store.EarliestNow())
}

// SearchRuns returns the newest runs whose id or unique key is text.
func SearchRuns(ctx context.Context, s *store.Store, text string, limit int) ([]RunEntry, error) {
	if !s.FitsTextColumn(text) {
		return nil, nil
	}
	return store.Collect(ctx, s, queries.Named("search_runs"), runColumns, text, limit)
}
