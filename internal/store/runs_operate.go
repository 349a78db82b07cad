package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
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
		timeColumn{&r.CreatedAt}, timeColumn{&r.DueAt}, timeColumn{&r.CancelledAt}, timeColumn{&r.FinishedAt},
		timeColumn{&r.DeferredAt}, &r.OwesHook, &r.HookError, timeColumn{&r.HookDoneAt},
	}
}

// ListRuns lists the runs in a state, or "all", newest first. The filter's key is the unique key.
func (s *Store) ListRuns(ctx context.Context, state string, f Filter) ([]RunEntry, error) {
	return collect(ctx, s, s.db, "list_runs", runColumns, state, f.Kind, f.Limit, f.Key, list(f.Seqs), f.Error, f.After.Seq)
}

// FindRun looks a run up by its id.
func (s *Store) FindRun(ctx context.Context, id string) (RunEntry, bool, error) {
	return first(ctx, s, s.db, "find_run", runColumns, id)
}

// RunContent is a run's JSON, which may no longer decode.
type RunContent struct {
	Args       string
	Checkpoint sql.NullString
}

// RunContent reads a run's arguments and checkpoint.
func (s *Store) RunContent(ctx context.Context, seq int64) (RunContent, error) {
	content, _, err := first(ctx, s, s.db, "read_run_content", func(c *RunContent) []any { return []any{&c.Args, &c.Checkpoint} }, seq)
	return content, err
}

// RetryRuns makes all these distinct runs due now, or none. Finished ones get their attempts back.
func (s *Store) RetryRuns(ctx context.Context, seqs []int64) error {
	return s.changeAll(ctx, "retry_runs", ErrTwin, seqs, false)
}

// RetryFailedRuns starts those of these failed runs that their unique keys and their hooks allow, and returns how many.
func (s *Store) RetryFailedRuns(ctx context.Context, seqs []int64) (int64, error) {
	return s.write(ctx, "retry_runs", list(seqs), true)
}

// CancelRuns cancels all these distinct runs, or none.
func (s *Store) CancelRuns(ctx context.Context, seqs []int64) error {
	return s.changeAll(ctx, "cancel_runs", ErrChanged, seqs)
}

// changeAll runs a statement whose first parameter is seqs, and undoes it unless it changed each.
func (s *Store) changeAll(ctx context.Context, name string, otherwise error, seqs []int64, args ...any) error {
	return s.Transact(ctx, TxOptions{Name: name}, func(tx *Tx) error {
		changed, err := s.exec(ctx, tx, name, append([]any{list(seqs)}, args...)...)
		if err == nil && changed != int64(len(seqs)) {
			return otherwise
		}
		return err
	})
}
