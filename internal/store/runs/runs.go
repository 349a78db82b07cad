package runstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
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
func Enqueue(ctx context.Context, tx *store.Tx, run NewRun) (string, error) {
	const attempts = 10 // the key's holder may finish between the two statements
	var earliest time.Time
	if run.Delay > 0 {
		earliest = store.EarliestAfter(run.Delay)
	}
	for range attempts {
		id, found, err := store.First(ctx, tx, queries.Named("enqueue_run"), store.Single[string],
			run.ID, run.Kind, run.UniqueKey, run.Headers, run.Args, store.TimeArg(run.At), run.Delay.Seconds(), run.Hooked, store.TimeArg(earliest))
		if found {
			tx.NoteWrite(err)
		} else if err == nil {
			id, found, err = store.First(ctx, tx, queries.Named("find_enqueued_run"), store.Single[string], run.Kind, run.UniqueKey, run.ID)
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
func NextRuns(ctx context.Context, s *store.Store, kinds []string) (map[string]NextRun, error) {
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
	found, wrongClock := map[string]NextRun{}, error(nil)
	err = store.Each(ctx, s.Frequent, queries.Named("next_runs"), func(n *next) []any {
		return []any{&n.Kind, store.TimeColumn(&n.now), store.TimeColumn(&n.due), &n.crashes}
	},
		func(n *next) {
			if wrongClock = s.CheckClock(n.now); wrongClock == nil {
				found[n.Kind] = NextRun{Wait: n.due.Sub(n.now), Crashes: n.crashes}
			}
		}, string(text))
	return found, cmp.Or(err, wrongClock)
}

// ClaimRuns leases up to limit runs that are due, that nobody holds, and that have crashed fewer than crashes times.
func ClaimRuns(ctx context.Context, s *store.Store, kind string, limit, crashes int, lease time.Duration) ([]Run, error) {
	token := rand.Int64()
	runs, err := store.WriteAndCollect(ctx, s.Frequent, queries.Named("claim_runs"), func(r *Run) []any {
		return []any{&r.Lease.seq, &r.ID, &r.Kind, &r.Headers, &r.Args, &r.Checkpoint, &r.Failures, &r.Crashes, &r.Outages, &r.Cancelled}
	}, kind, limit, token, lease.Seconds(), crashes)
	for i := range runs {
		runs[i].Lease.token, runs[i].Lease.Length = token, lease
	}
	return runs, err
}

// RenewRun extends the lease, and reports whether the run has been cancelled. A run that its own
// transaction has locked needs no renewal, since no peer can claim it meanwhile.
func RenewRun(ctx context.Context, s *store.Store, l RunLease) (cancelled bool, err error) {
	rows, err := store.WriteAndCollect(ctx, s.Pool, queries.Named("renew_run"), store.Single[bool], l.seq, l.token, l.Length.Seconds())
	if err == nil && len(rows) == 0 {
		rows, err = store.Collect(ctx, s, queries.Named("holds_run"), store.Single[bool], l.seq, l.token)
	}
	return len(rows) > 0 && rows[0], stillHeld(int64(len(rows)), err)
}

// SaveCheckpoint commits a checkpoint by itself.
func SaveCheckpoint(ctx context.Context, s *store.Store, l RunLease, checkpoint string) error {
	return stillHeld(s.Write(ctx, queries.Named("save_checkpoint"), l.seq, l.token, checkpoint))
}

// SaveCheckpointIn makes a checkpoint part of tx.
func SaveCheckpointIn(ctx context.Context, tx *store.Tx, l RunLease, checkpoint string) error {
	return stillHeld(tx.Exec(ctx, queries.Named("save_checkpoint"), l.seq, l.token, checkpoint))
}

// Fenced runs fn in tx, and fails unless l holds from before fn until the commit. The run's
// row is locked only after fn, so that a slow fn does not hold up the heartbeat.
func Fenced(ctx context.Context, tx *store.Tx, l RunLease, fn func() error) error {
	rows, err := store.Collect(ctx, tx, queries.Named("holds_run"), store.Single[bool], l.seq, l.token)
	if err := stillHeld(int64(len(rows)), err); err != nil {
		return err
	}
	if err := fn(); err != nil {
		return err
	}
	return LockRun(ctx, tx, l)
}

// LockRun renews l, and keeps every other write to the run waiting until tx ends.
func LockRun(ctx context.Context, tx *store.Tx, l RunLease) error {
	err := stillHeld(tx.Exec(ctx, queries.Named("lock_run"), l.seq, l.token, l.Length.Seconds()))
	tx.NoteWrite(err)
	return err
}

// EndRun gives up the lease. It sets end's outcome to the one stored, since a cancelled run that fails ends as cancelled.
func EndRun(ctx context.Context, s *store.Store, l RunLease, end *RunEnd) error {
	if end.Outcome == "" {
		return stillHeld(s.Write(ctx, queries.Named("release_run"),
			l.seq, l.token, end.Failures, s.Storable(end.Error), end.Wait.Seconds(), end.Crashes, end.Outages, end.Deferred))
	}
	return end.takeStored(store.WriteAndCollect(ctx, s.Pool, queries.Named("finish_run"), store.Single[string], finishArgs(s, l, end)...))
}

// SucceedRuns is EndRun for many runs that have succeeded. It returns those that it has ended, which leaves out any that is lost or locked.
func SucceedRuns(ctx context.Context, s *store.Store, leases []RunLease) (map[RunLease]bool, error) {
	pairs := make([][2]int64, len(leases))
	for i, l := range leases {
		pairs[i] = [2]int64{l.seq, l.token}
	}
	text, _ := json.Marshal(pairs) // numbers always encode
	seqs, err := store.WriteAndCollect(ctx, s.Frequent, queries.Named("succeed_runs"), store.Single[int64], string(text), store.EarliestNow())
	slices.Sort(seqs)
	ended := make(map[RunLease]bool, len(leases))
	for _, l := range leases {
		_, ended[l] = slices.BinarySearch(seqs, l.seq)
	}
	return ended, err
}

// FinishRun is EndRun as part of tx, for an end with an outcome.
func FinishRun(ctx context.Context, tx *store.Tx, l RunLease, end *RunEnd) error {
	return end.takeStored(store.Collect(ctx, tx, queries.Named("finish_run"), store.Single[string], finishArgs(tx.Store(), l, end)...))
}

func (end *RunEnd) takeStored(outcomes []string, err error) error {
	if len(outcomes) > 0 {
		end.Outcome = outcomes[0]
	}
	return stillHeld(int64(len(outcomes)), err)
}

func finishArgs(s *store.Store, l RunLease, end *RunEnd) []any {
	return []any{l.seq, l.token, end.Outcome, end.Failures, s.Storable(end.Error), end.OwesHook, s.Storable(end.HookError), end.Wait.Seconds(), store.EarliestNow()}
}

// CancelRun ends an unfinished run of the kind, or asks its worker to. It reports whether no worker has ever claimed it.
func CancelRun(ctx context.Context, tx *store.Tx, kind, id string) (neverClaimed bool, err error) {
	if !tx.Store().FitsTextColumn(id) {
		return false, nil
	}
	neverClaimed, _, err = store.First(ctx, tx, queries.Named("cancel_job_run"), store.Single[bool], id, kind, store.EarliestNow())
	return neverClaimed, err
}

func stillHeld(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrLeaseLost
	}
	return err
}
