package runs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
)

// ErrUseWithTx is the answer to any other way of opening a transaction in a run.
var ErrUseWithTx = errors.New("millrace: in a run or a schedule, open a transaction with Client.WithTx, " +
	"which commits only while this worker holds the run")

// Claim is a run in this worker's hands. Its writes fail once the lease has passed to another.
type Claim struct {
	runstore.Run
	store      *store.Store
	stop       context.Context // the engine's
	asked      time.Time       // no later than the start of the lease
	checkpoint atomic.Pointer[string]
	users      atomic.Int64 // of its slot
	leaveHunt  func()
	openTxs    atomic.Int64
	ofHook     bool // the run has ended, so there is no lease to fence the subscribers of the hook's domain events
}

func newClaim(s *store.Store, run runstore.Run, asked time.Time, leaveHunt func()) *Claim {
	c := &Claim{Run: run, store: s, asked: asked, leaveHunt: leaveHunt}
	if run.Checkpoint.Valid {
		c.checkpoint.Store(&run.Checkpoint.String)
	}
	return c
}

type claimKey struct{}

func (c *Claim) enter(ctx context.Context) context.Context {
	return store.ForbidTransactions(context.WithValue(ctx, claimKey{}, c), ErrUseWithTx)
}

// From returns the claim that ctx belongs to.
func From(ctx context.Context) (*Claim, bool) {
	c, ok := ctx.Value(claimKey{}).(*Claim)
	return c, ok
}

// Stopping reports whether the run's worker is shutting down.
func (c *Claim) Stopping() bool { return c.stop.Err() != nil }

// On reports whether the run lives in s.
func (c *Claim) On(s *store.Store) bool { return c.store == s }

// Transact is the store's, but commits only while the claim holds.
func (c *Claim) Transact(ctx context.Context, opts store.TxOptions, fn func(*store.Tx) error) error {
	opts.Name, opts.IdleLimit, opts.Share = "run "+c.Kind, c.Lease.Length, store.BackgroundShare
	if c.ofHook {
		return c.store.Transact(ctx, opts, fn)
	}
	var open time.Duration
	err := c.store.Transact(ctx, opts, func(tx *store.Tx) error {
		c.openTxs.Add(1)
		defer c.openTxs.Add(-1)
		defer func(began time.Time) { open = time.Since(began) }(time.Now())
		// A heartbeat after the snapshot would fail the commit, at every try of a slow fn.
		if opts.Isolation > sql.LevelReadCommitted {
			if err := runstore.LockRun(ctx, tx, c.Lease); err != nil {
				return err
			}
		}
		return runstore.Fenced(ctx, tx, c.Lease, func() error { return fn(tx) })
	})
	if err != nil && open > c.Lease.Length/4 {
		// Its lock may have kept the heartbeat out, and its own renewal has been rolled back.
		_, _ = runstore.RenewRun(ctx, c.store, c.Lease) // the heartbeat tries again
	}
	if open >= opts.IdleLimit && errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrCommitUnknown) {
		// Unwrapped: it is no outage, and must spend an attempt.
		return fmt.Errorf("millrace: the transaction stayed open longer than runs.lease: move slow work out of WithTx: %s", err.Error())
	}
	return err
}

// Saved returns the last checkpoint that committed, or nil.
func (c *Claim) Saved() *string { return c.checkpoint.Load() }

// Save stores a checkpoint: as part of tx, or at once if tx is nil.
func (c *Claim) Save(ctx context.Context, tx *store.Tx, checkpoint string) error {
	saved := func(context.Context) { c.checkpoint.Store(&checkpoint) }
	if tx != nil {
		err := runstore.SaveCheckpointIn(ctx, tx, c.Lease, checkpoint)
		if err == nil {
			tx.AfterCommit(saved)
		}
		return err
	}
	if c.openTxs.Load() > 0 {
		return errors.New("it would commit apart from the open transaction: pass the context that WithTx gives")
	}
	err := runstore.SaveCheckpoint(ctx, c.store, c.Lease, checkpoint)
	if err == nil {
		saved(ctx)
	} else if c.store.IsOutage(err) {
		err = fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}
