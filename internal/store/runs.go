package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"
)

// ErrLeaseLost marks a write for a run that its worker no longer holds.
var ErrLeaseLost = errors.New("this worker no longer holds the run")

// NewRun is a run to enqueue. It is due at At, or else after Delay.
type NewRun struct {
	ID, Kind, UniqueKey string
	Headers, Args       string // JSON
	At                  time.Time
	Delay               time.Duration
	Hooked              bool // its job has a failure hook
}

// RunLease is one worker's hold on a run.
type RunLease struct {
	seq, token int64
	Length     time.Duration
}

// Run is a claimed run.
type Run struct {
	Lease             RunLease
	ID, Kind          string
	Headers, Args     string
	Checkpoint        sql.NullString
	Failures, Crashes int
	Outages           int // attempts that the database's faults have cost
	Cancelled         bool
}

// The outcomes of a finished run.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// RunEnd is how a claim ends. With no Outcome the run is free again, after Wait if it failed.
type RunEnd struct {
	Outcome   string
	Failures  int // to add
	Crashes   int // to add, with no Outcome
	Outages   int // likewise
	Error     string
	Wait      time.Duration // before the next attempt, or the next try of the hook
	Deferred  bool          // the run chose Wait itself
	Cause     error         // what Error tells of
	OwesHook  bool          // it has failed, and its job has a failure hook
	HookError string        // of a first try of that
}

// Enqueue returns run's id, or that of the unfinished run which has its unique key.
func (tx *Tx) Enqueue(ctx context.Context, run NewRun) (string, error) {
	const attempts = 10 // the key's holder may finish between the two statements
	for range attempts {
		id, found, err := first(ctx, tx.store, tx, "enqueue_run", single[string],
			run.ID, run.Kind, run.UniqueKey, run.Headers, run.Args, timeArg(run.At), run.Delay.Seconds(), run.Hooked)
		if err == nil && !found {
			id, found, err = first(ctx, tx.store, tx, "find_unique_run", single[string], run.Kind, run.UniqueKey)
		}
		if err != nil || found {
			return id, err
		}
	}
	return "", errors.New("runs with this unique key keep coming and going")
}

// NextRun is the first of a kind's runs that nobody holds.
type NextRun struct {
	Wait    time.Duration // until it is due
	Crashes int
}

// NextRuns returns the next run of each of the kinds that has one.
func (s *Store) NextRuns(ctx context.Context, kinds []string) (map[string]NextRun, error) {
	type next struct {
		Kind     string `json:"kind"`
		now, due time.Time
		crashes  int
	}
	wanted := make([]next, len(kinds))
	for i, kind := range kinds {
		wanted[i].Kind = kind
	}
	text, err := json.Marshal(wanted)
	if err != nil {
		return nil, err
	}
	found := map[string]NextRun{}
	err = each(ctx, s, s.db, "next_runs", func(n *next) []any { return []any{&n.Kind, timeColumn{&n.now}, timeColumn{&n.due}, &n.crashes} },
		func(n *next) { found[n.Kind] = NextRun{Wait: n.due.Sub(n.now), Crashes: n.crashes} }, string(text))
	return found, err
}

// ClaimRuns leases up to limit runs that are due, that nobody holds, and that have crashed fewer than crashes times.
func (s *Store) ClaimRuns(ctx context.Context, kind string, limit, crashes int, lease time.Duration) ([]Run, error) {
	token := rand.Int64()
	runs, err := writeAndCollect(ctx, s, s.db, "claim_runs", func(r *Run) []any {
		return []any{&r.Lease.seq, &r.ID, &r.Kind, &r.Headers, &r.Args, &r.Checkpoint, &r.Failures, &r.Crashes, &r.Outages, &r.Cancelled}
	}, kind, limit, token, lease.Seconds(), crashes)
	for i := range runs {
		runs[i].Lease.token, runs[i].Lease.Length = token, lease
	}
	return runs, err
}

// RenewRun extends the lease, and reports whether the run has been cancelled. A run that its own
// transaction has locked needs no renewal, since no peer can claim it meanwhile.
func (s *Store) RenewRun(ctx context.Context, l RunLease) (cancelled bool, err error) {
	rows, err := writeAndCollect(ctx, s, s.db, "renew_run", single[bool], l.seq, l.token, l.Length.Seconds())
	if err == nil && len(rows) == 0 {
		rows, err = collect(ctx, s, s.db, "holds_run", single[bool], l.seq, l.token)
	}
	return len(rows) > 0 && rows[0], stillHeld(int64(len(rows)), err)
}

// SaveCheckpoint commits a checkpoint by itself.
func (s *Store) SaveCheckpoint(ctx context.Context, l RunLease, checkpoint string) error {
	return stillHeld(s.write(ctx, "save_checkpoint", l.seq, l.token, checkpoint))
}

// SaveCheckpoint makes a checkpoint part of tx.
func (tx *Tx) SaveCheckpoint(ctx context.Context, l RunLease, checkpoint string) error {
	return stillHeld(tx.store.exec(ctx, tx, "save_checkpoint", l.seq, l.token, checkpoint))
}

// Fenced runs fn in tx, and fails unless l holds from before fn until the commit. The run's
// row is locked only after fn, so that a slow fn does not hold up the heartbeat.
func (tx *Tx) Fenced(ctx context.Context, l RunLease, fn func() error) error {
	rows, err := collect(ctx, tx.store, tx, "holds_run", single[bool], l.seq, l.token)
	if err := stillHeld(int64(len(rows)), err); err != nil {
		return err
	}
	if err := fn(); err != nil {
		return err
	}
	return tx.LockRun(ctx, l)
}

// LockRun renews l, and keeps every other write to the run waiting until tx ends.
func (tx *Tx) LockRun(ctx context.Context, l RunLease) error {
	err := stillHeld(tx.store.exec(ctx, tx, "lock_run", l.seq, l.token, l.Length.Seconds()))
	tx.wrote.Store(err == nil)
	return err
}

// EndRun gives up the lease.
func (s *Store) EndRun(ctx context.Context, l RunLease, end RunEnd) error {
	if end.Outcome == "" {
		return stillHeld(s.write(ctx, "release_run",
			l.seq, l.token, end.Failures, s.storable(end.Error), end.Wait.Seconds(), end.Crashes, end.Outages, end.Deferred))
	}
	return stillHeld(s.write(ctx, "finish_run", s.finishArgs(l, end)...))
}

// FinishRun is EndRun as part of tx, for an end with an outcome.
func (tx *Tx) FinishRun(ctx context.Context, l RunLease, end RunEnd) error {
	return stillHeld(tx.store.exec(ctx, tx, "finish_run", tx.store.finishArgs(l, end)...))
}

func (s *Store) finishArgs(l RunLease, end RunEnd) []any {
	return []any{l.seq, l.token, end.Outcome, end.Failures, s.storable(end.Error), end.OwesHook, s.storable(end.HookError), end.Wait.Seconds()}
}

// CancelRun ends an unfinished run of the kind, or asks its worker to. It reports whether no worker has ever claimed it.
func (tx *Tx) CancelRun(ctx context.Context, kind, id string) (neverClaimed bool, err error) {
	if !tx.store.fitsTextColumn(id) {
		return false, nil
	}
	neverClaimed, _, err = first(ctx, tx.store, tx, "cancel_job_run", single[bool], id, kind)
	return neverClaimed, err
}

func stillHeld(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrLeaseLost
	}
	return err
}
