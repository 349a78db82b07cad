package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// RunStates are what ListRuns can select. A run whose worker has died is waiting.
func RunStates() []string {
	return []string{"all", "waiting", "running", runstore.Succeeded, runstore.Failed, runstore.Cancelled}
}

// Run is a fire-and-forget run, a durable run or a schedule's tick. Its JSON names are public.
type Run struct {
	ID          string    `json:"id"`
	Seq         int64     `json:"seq"`
	State       string    `json:"state"`
	Kind        string    `json:"kind"`
	UniqueKey   string    `json:"unique_key"`
	Failures    int       `json:"failures"`
	Crashes     int       `json:"crashes"`
	LastError   string    `json:"last_error"`
	ErrorIsPast bool      `json:"error_is_past,omitempty"` // it no longer holds anything up
	CreatedAt   time.Time `json:"created_at"`
	DueAt       time.Time `json:"due_at"`
	CancelledAt time.Time `json:"cancelled_at,omitzero"` // on a running run: its worker is yet to stop
	FinishedAt  time.Time `json:"finished_at,omitzero"`
	DeferredAt  time.Time `json:"deferred_at,omitzero"` // since when it has returned RetryAfter
	OwesHook    bool      `json:"owes_hook,omitempty"`  // its OnFailure has yet to commit
	HookError   string    `json:"hook_error,omitempty"`
	HookDoneAt  time.Time `json:"hook_done_at,omitzero"`
	Paged
	// From ShowRun only. They are JSON as text, since they may no longer be valid.
	Args       string `json:"args,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
}

func runOf(e runstore.RunEntry) Run {
	return Run{
		ID: e.ID, Seq: e.Seq, State: e.State, Kind: e.Kind, UniqueKey: e.UniqueKey, Failures: e.Failures, Crashes: e.Crashes,
		LastError: e.LastError, CreatedAt: e.CreatedAt, DueAt: e.DueAt, CancelledAt: e.CancelledAt, FinishedAt: e.FinishedAt,
		DeferredAt: e.DeferredAt, OwesHook: e.OwesHook, HookError: e.HookError, HookDoneAt: e.HookDoneAt,
		ErrorIsPast: e.LastError != "" && (e.State == runstore.Succeeded || e.State == runstore.Cancelled),
	}
}

func (o Operator) runs() table[runstore.RunEntry] {
	return table[runstore.RunEntry]{
		states: RunStates(),
		stuck:  runstore.Failed,
		read: func(ctx context.Context, state string, f store.Filter) ([]runstore.RunEntry, error) {
			if err := checkText(f.Key); err != nil {
				return nil, err
			}
			return runstore.ListRuns(ctx, o.Store, state, f)
		},
		describe: func(e runstore.RunEntry) summary { return summary{e.Seq, e.ID, cause{kind: e.Kind, text: e.LastError}} },
		absent: func(_ context.Context, name string, _ store.Filter) error {
			return refuse(ErrNotFound, "no run has %s", name)
		},
	}
}

// findRuns finds runs by their ids, and refuses one that is in none of the states.
func (o Operator) findRuns(states ...string) finder[runstore.RunEntry] {
	return func(ctx context.Context, f store.Filter) (entries []runstore.RunEntry, _ error) {
		if len(f.IDs) == 0 {
			return nil, refuse(ErrBadRequest, "a run is named by its id")
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(f.IDs))) {
			entry, found, err := runstore.FindRun(ctx, o.Store, id)
			switch {
			case err != nil:
				return nil, err
			case !found || len(f.Seqs) > 0 && !slices.Contains(f.Seqs, entry.Seq):
			case !slices.Contains(states, entry.State):
				return nil, refuse(ErrNotFound, "the run %s is %s, not %s; nothing was changed", quote(id), entry.State, strings.Join(states, " or "))
			default:
				entries = append(entries, entry)
			}
		}
		return entries, nil
	}
}

// ListRuns lists runs newest first.
func (o Operator) ListRuns(ctx context.Context, q Query) ([]Run, error) {
	return list(ctx, o.runs(), q, func(state string, e runstore.RunEntry) Run {
		run := runOf(e)
		run.Paged = pagedAt(state, store.Bookmark{Seq: e.Seq})
		return run
	})
}

// RunErrors groups the failed runs by their error.
func (o Operator) RunErrors(ctx context.Context, q Query) ([]ErrorGroup, error) {
	return o.runs().errorGroups(ctx, q)
}

// ShowRun returns one run with its arguments and checkpoint. s has one id.
func (o Operator) ShowRun(ctx context.Context, s Selection) (Run, error) {
	entries, err := o.runs().named(ctx, s, o.findRuns(RunStates()...))
	if err != nil {
		return Run{}, err
	}
	run := runOf(entries[0])
	content, err := runstore.ReadRunContent(ctx, o.Store, entries[0].Seq)
	run.Args, run.Checkpoint = content.Args, content.Checkpoint.String
	return run, err
}

// RetryRuns starts waiting runs now, and failed or cancelled ones again from their checkpoint,
// with fresh attempts. All means every failed run. One whose failure hook has committed is final.
func (o Operator) RetryRuns(ctx context.Context, s Selection) (Changed, error) {
	defer o.Store.Nudge(ctx, store.Runs)
	if s.All || s.Group != "" {
		return o.retryFailedRuns(ctx, s)
	}
	entries, err := o.runs().named(ctx, s, o.findRuns("waiting", runstore.Failed, runstore.Cancelled))
	if err != nil {
		return Changed{}, err
	}
	if at := slices.IndexFunc(entries, isCompensated); at >= 0 {
		return Changed{}, refuse(ErrBadRequest, "the run %s has been compensated by its job's OnFailure, so its work must not be done now: "+
			"enqueue a new run, or write this one off with `millrace runs cancel`; nothing was changed", quote(entries[at].ID))
	}
	return Changed{Count: int64(len(entries))}, runstore.RetryRuns(ctx, o.Store, o.runs().seqs(entries))
}

// retryFailedRuns, unlike a retry by id, passes over the runs that cannot start, and says why.
func (o Operator) retryFailedRuns(ctx context.Context, s Selection) (changed Changed, err error) {
	var seqs []int64
	if s.Group != "" {
		seqs, err = o.runs().confirmed(ctx, s)
	} else if err = s.check(true); err == nil {
		err = o.runs().eachStuck(ctx, store.Filter{Kind: s.Kind}, func(run summary) { seqs = append(seqs, run.seq) })
	}
	if err != nil {
		return changed, err
	}
	if changed.Count, err = runstore.RetryFailedRuns(ctx, o.Store, seqs); err != nil {
		return changed, err
	}
	if changed.Left = int64(len(seqs)) - changed.Count; changed.Left == 0 {
		return changed, nil
	}
	who, why := "1 run stays", "only one run with the same kind and unique key may be unfinished."
	if changed.Left > 1 {
		who = fmt.Sprintf("%d runs stay", changed.Left)
	}
	stayed, err := runstore.ListRuns(ctx, o.Store, runstore.Failed, store.Filter{Seqs: seqs, Limit: len(seqs)})
	if slices.ContainsFunc(stayed, isCompensated) {
		why = "a run that OnFailure has compensated is final, and " + why
	}
	changed.Reason = who + " failed, because " + why
	return changed, err
}

// CancelRuns ends waiting runs, interrupts running ones, and writes off failed ones with any hook that they owe.
func (o Operator) CancelRuns(ctx context.Context, s Selection) (Changed, error) {
	return o.runs().act(ctx, s, o.findRuns("waiting", "running", runstore.Failed), func(seqs []int64) error {
		return runstore.CancelRuns(ctx, o.Store, seqs)
	})
}

func isCompensated(e runstore.RunEntry) bool { return !e.HookDoneAt.IsZero() }
