package admin

import (
	"cmp"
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

// ListRuns lists runs newest first.
func (o Operator) ListRuns(ctx context.Context, q Query) ([]Run, error) {
	state, filter, err := q.check(RunStates(), runstore.Failed)
	if err = cmp.Or(err, checkText(filter.Key)); err != nil {
		return nil, err
	} else if err := o.failedRuns().narrow(ctx, q, &filter); err != nil {
		return nil, err
	}
	entries, err := runstore.ListRuns(ctx, o.Store, state, filter)
	return mapped(entries, func(e runstore.RunEntry) Run {
		run := runOf(e)
		run.Paged = pagedAt(state, store.Bookmark{Seq: e.Seq})
		return run
	}), err
}

// RunErrors groups the failed runs by their error.
func (o Operator) RunErrors(ctx context.Context, q Query) ([]ErrorGroup, error) {
	return o.failedRuns().matching(ctx, q)
}

func (o Operator) failedRuns() failures {
	return func(ctx context.Context, f store.Filter) ([]failure, error) {
		if err := checkText(f.Key); err != nil {
			return nil, err
		}
		entries, err := runstore.ListRuns(ctx, o.Store, runstore.Failed, f)
		return mapped(entries, func(e runstore.RunEntry) failure { return failure{e.Seq, cause{kind: e.Kind, text: e.LastError}} }), err
	}
}

// ShowRun returns one run with its arguments and checkpoint. s has one id.
func (o Operator) ShowRun(ctx context.Context, s Selection) (Run, error) {
	entries, err := o.findRuns(ctx, s, RunStates()...)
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
func (o Operator) RetryRuns(ctx context.Context, s Selection) (changed Changed, err error) {
	defer o.Store.Nudge(ctx, store.Runs)
	if s.All || s.Group != "" {
		return o.retryFailedRuns(ctx, s)
	}
	entries, err := o.findRuns(ctx, s, "waiting", runstore.Failed, runstore.Cancelled)
	if err != nil {
		return changed, err
	}
	if at := slices.IndexFunc(entries, isCompensated); at >= 0 {
		return changed, refuse(ErrBadRequest, "the run %s has been compensated by its job's OnFailure, so its work must not be done now: "+
			"enqueue a new run, or write this one off with `millrace runs cancel`; nothing was changed", quote(entries[at].ID))
	}
	return Changed{Count: int64(len(entries))}, runstore.RetryRuns(ctx, o.Store, runSeqs(entries))
}

func (o Operator) retryFailedRuns(ctx context.Context, s Selection) (changed Changed, err error) {
	var seqs []int64
	if s.Group != "" {
		seqs, err = o.failedRuns().confirmed(ctx, s)
	} else if err = s.check(true); err == nil {
		err = o.failedRuns().each(ctx, store.Filter{Kind: s.Kind}, func(run failure) { seqs = append(seqs, run.seq) })
	}
	if err != nil {
		return changed, err
	}
	changed.Count, err = runstore.RetryFailedRuns(ctx, o.Store, seqs)
	why := "failed, because only one run with the same kind and unique key may be unfinished."
	if left := int64(len(seqs)) - changed.Count; left > 0 && err == nil {
		var stayed []runstore.RunEntry
		if stayed, err = runstore.ListRuns(ctx, o.Store, runstore.Failed, store.Filter{Seqs: seqs, Limit: len(seqs)}); slices.ContainsFunc(stayed, isCompensated) {
			why = "failed, because a run that OnFailure has compensated is final, and only one run with the same kind and unique key may be unfinished."
		}
	}
	if changed.Left = int64(len(seqs)) - changed.Count; changed.Left == 1 {
		changed.Reason = "1 run stays " + why
	} else if changed.Left > 1 {
		changed.Reason = fmt.Sprintf("%d runs stay %s", changed.Left, why)
	}
	return changed, err
}

// CancelRuns ends waiting runs, interrupts running ones, and writes off failed ones with any hook that they owe.
func (o Operator) CancelRuns(ctx context.Context, s Selection) (Changed, error) {
	if s.Group != "" {
		seqs, err := o.failedRuns().confirmed(ctx, s)
		if err != nil {
			return Changed{}, err
		}
		return Changed{Count: int64(len(seqs))}, runstore.CancelRuns(ctx, o.Store, seqs)
	}
	entries, err := o.findRuns(ctx, s, "waiting", "running", runstore.Failed)
	if err != nil {
		return Changed{}, err
	}
	return Changed{Count: int64(len(entries))}, runstore.CancelRuns(ctx, o.Store, runSeqs(entries))
}

func isCompensated(e runstore.RunEntry) bool { return !e.HookDoneAt.IsZero() }

func runSeqs(entries []runstore.RunEntry) []int64 {
	return mapped(entries, func(e runstore.RunEntry) int64 { return e.Seq })
}

func (o Operator) findRuns(ctx context.Context, s Selection, states ...string) ([]runstore.RunEntry, error) {
	if err := s.check(false); err != nil {
		return nil, err
	}
	if len(s.IDs) == 0 {
		return nil, refuse(ErrBadRequest, "a run is named by its id")
	}
	var entries []runstore.RunEntry
	for _, id := range slices.Compact(slices.Sorted(slices.Values(s.IDs))) {
		entry, found, err := runstore.FindRun(ctx, o.Store, id)
		switch {
		case err != nil:
			return nil, err
		case !found || len(s.Seqs) > 0 && !slices.Contains(s.Seqs, entry.Seq):
		case !slices.Contains(states, entry.State):
			return nil, refuse(ErrNotFound, "the run %s is %s, not %s; nothing was changed", quote(id), entry.State, strings.Join(states, " or "))
		default:
			entries = append(entries, entry)
		}
	}
	return entries, resolve(s, entries, func(e runstore.RunEntry) identity { return identity{seq: e.Seq, id: e.ID} },
		func(name string, _ store.Filter) error { return refuse(ErrNotFound, "no run has %s", name) })
}
