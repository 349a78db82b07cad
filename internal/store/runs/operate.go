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

// Failing is no state of its own: it lists the waiting and running runs that keep failing.
const Failing = "failing"

// RunEntry is a run without its arguments and checkpoint.
type RunEntry struct {
	Seq                                       int64
	ID, Kind, UniqueKey, State                string
	Failures, Crashes                         int
	LastError                                 string
	CreatedAt, DueAt, CancelledAt, FinishedAt time.Time
	DeferredAt, HookDoneAt                    time.Time
	OwesHook, HookCalledOff, KeepsFailing     bool
	HookError                                 string
}

func runColumns(r *RunEntry) []any {
	return []any{
		&r.Seq, &r.ID, &r.Kind, &r.UniqueKey, &r.State, &r.Failures, &r.Crashes, &r.LastError,
		store.TimeColumn(&r.CreatedAt), store.TimeColumn(&r.DueAt), store.TimeColumn(&r.CancelledAt), store.TimeColumn(&r.FinishedAt),
		store.TimeColumn(&r.DeferredAt), &r.OwesHook, &r.HookError, store.TimeColumn(&r.HookDoneAt), &r.HookCalledOff, &r.KeepsFailing,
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
	case len(f.Seqs) > 0:
		narrowing = "narrow_to_seqs"
	case state == Failed:
		narrowing = "narrow_to_failed"
	case f.Key != "":
		narrowing = "narrow_to_key"
	case state == "waiting" || state == "running" || state == Failing:
		narrowing = "narrow_to_unfinished"
	}
	return queries.Named("list_runs").Narrowed(narrowing), []any{state, f.Kind, f.Limit, f.Key, store.List(f.Seqs), f.ErrorPattern(), f.After.Seq}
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

// Check sees the runs of a change while they are locked, and can refuse it. It may be nil.
type Check func([]RunEntry) error

// changeRuns runs q, whose first parameter is seqs. If otherwise is set, it is the error unless q changes every run.
func changeRuns(ctx context.Context, s *store.Store, q store.Query, seqs []int64, check Check, otherwise error, args ...any) (changed int64, _ error) {
	err := s.Transact(ctx, store.TxOptions{Name: q.Name}, func(tx *store.Tx) (err error) {
		if err = check.holding(ctx, tx, seqs); err != nil {
			return err
		}
		if changed, err = tx.Exec(ctx, q, append([]any{store.List(seqs)}, args...)...); err == nil && changed != int64(len(seqs)) {
			return otherwise
		}
		return err
	})
	return changed, err
}

func (check Check) holding(ctx context.Context, tx *store.Tx, seqs []int64) error {
	if check == nil {
		return nil
	} else if _, err := tx.Exec(ctx, queries.Named("hold_runs"), store.List(seqs)); err != nil {
		return err
	}
	q, args := listQuery("all", store.Filter{Seqs: seqs, Limit: len(seqs)})
	entries, err := store.Collect(ctx, tx, q, runColumns, args...)
	if err != nil {
		return err
	}
	return check(entries)
}

// RetryRuns makes all these distinct runs due now, or none. Finished ones get their attempts back.
func RetryRuns(ctx context.Context, s *store.Store, seqs []int64, check Check) error {
	_, err := changeRuns(ctx, s, queries.Named("retry_runs"), seqs, check, ErrTwin, false)
	return err
}

// RetrySomeRuns starts those of these runs that their states, unique keys and hooks allow, and returns how many.
func RetrySomeRuns(ctx context.Context, s *store.Store, seqs []int64, onlyFailed bool, check Check) (int64, error) {
	return changeRuns(ctx, s, queries.Named("retry_runs"), seqs, check, nil, onlyFailed)
}

// CancelRuns cancels all these distinct runs, or none.
func CancelRuns(ctx context.Context, s *store.Store, seqs []int64, check Check) error {
	_, err := changeRuns(ctx, s, queries.Named("cancel_runs"), seqs, check, store.ErrChanged, store.EarliestNow())
	return err
}
