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
// Failing selects those waiting and running ones that keep failing.
func RunStates() []string {
	return []string{"all", "waiting", "running", runstore.Succeeded, runstore.Failed, runstore.Cancelled, runstore.Failing}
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
	// KeepsFailing is set on a run that has failed several times, and has attempts left.
	KeepsFailing bool `json:"keeps_failing,omitempty"`
	// HookCalledOff is set on a cancelled run whose OnFailure has not undone its work, and will not.
	HookCalledOff bool `json:"hook_called_off,omitempty"`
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
		KeepsFailing: e.KeepsFailing, HookCalledOff: e.HookCalledOff,
		ErrorIsPast: e.LastError != "" && (e.State == runstore.Succeeded || e.State == runstore.Cancelled),
	}
}

func (o Operator) runs() table[runstore.RunEntry] {
	return table[runstore.RunEntry]{
		states:  RunStates(),
		stuck:   runstore.Failed,
		failing: runstore.Failing,
		read: func(ctx context.Context, state string, f store.Filter) ([]runstore.RunEntry, error) {
			if err := checkText(f.Key); err != nil {
				return nil, err
			}
			return runstore.ListRuns(ctx, o.Store, state, f)
		},
		describe: func(e runstore.RunEntry) summary {
			c := cause{kind: e.Kind, text: e.LastError}
			if e.KeepsFailing {
				c.held.state = runstore.Failing
			}
			return summary{e.Seq, e.ID, c}
		},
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

// RunErrors groups the failed runs by their error, and apart from them those that keep failing.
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
		return o.retryManyRuns(ctx, s)
	}
	entries, err := o.runs().named(ctx, s, o.findRuns("waiting", runstore.Failed, runstore.Cancelled))
	if err != nil {
		return Changed{}, err
	}
	if at := slices.IndexFunc(entries, isCompensated); at >= 0 {
		return Changed{}, refuse(ErrBadRequest, "the run %s has been compensated by its job's OnFailure, so its work must not be done now: "+
			"enqueue a new run, or write this one off with `millrace runs cancel`; nothing was changed", quote(entries[at].ID))
	}
	return o.runs().carryOut(s, entries, retryingRun, func() (Changed, error) {
		return Changed{Count: int64(len(entries))}, runstore.RetryRuns(ctx, o.Store, o.runs().seqs(entries), o.asPlanned(s, retryingRun))
	})
}

// asPlanned checks the plan once more, when the runs can no longer move on.
func (o Operator) asPlanned(s Selection, effectOn func(runstore.RunEntry) effect) runstore.Check {
	if s.Plan == "" {
		return nil
	}
	return func(entries []runstore.RunEntry) error {
		_, err := o.runs().preview(s, entries, effectOn)
		return err
	}
}

// retryManyRuns, unlike a retry by id, passes over the runs that cannot start, and says why.
func (o Operator) retryManyRuns(ctx context.Context, s Selection) (_ Changed, err error) {
	var entries []runstore.RunEntry
	if s.Group != "" {
		entries, err = o.runs().confirmed(ctx, s)
	} else if err = s.check(true); err == nil {
		err = o.runs().each(ctx, runstore.Failed, store.Filter{Kind: s.Kind}, func(e runstore.RunEntry) { entries = append(entries, e) })
	}
	if err != nil {
		return Changed{}, err
	}
	return o.runs().carryOut(s, entries, retryingRun, func() (Changed, error) {
		return o.retryThoseThatCan(ctx, entries, o.asPlanned(s, retryingRun))
	})
}

// retryThoseThatCan takes runs that have all failed, or that all keep failing.
func (o Operator) retryThoseThatCan(ctx context.Context, entries []runstore.RunEntry, check runstore.Check) (changed Changed, err error) {
	if len(entries) == 0 {
		return changed, nil
	}
	seqs, haveFailed := o.runs().seqs(entries), !entries[0].KeepsFailing
	if changed.Count, err = runstore.RetrySomeRuns(ctx, o.Store, seqs, haveFailed, check); err != nil {
		return changed, err
	}
	if changed.Left = int64(len(seqs)) - changed.Count; changed.Left == 0 {
		return changed, nil
	} else if !haveFailed {
		changed.Reason = fmt.Sprintf("An attempt was already under way for %d of the runs.", changed.Left)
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
	return o.runs().act(ctx, s, o.findRuns("waiting", "running", runstore.Failed), cancellingRun, func(seqs []int64) error {
		return runstore.CancelRuns(ctx, o.Store, seqs, o.asPlanned(s, cancellingRun))
	})
}

func isCompensated(e runstore.RunEntry) bool { return !e.HookDoneAt.IsZero() }
