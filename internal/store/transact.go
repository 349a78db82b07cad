package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// fault is what an error says about the database.
type fault int

const (
	faultOther      fault = iota
	faultConflict         // a deadlock or a serialization failure
	faultLocked           // a wait for a lock passed lock_timeout
	faultDenied           // the session's role lacks a right
	faultUnprepared       // a statement that the session kept prepared is gone, or out of date
	faultOutage           // the server says that it cannot work
	faultReadOnly         // a standby says this, but so does a transaction that a user made read-only
	faultConnection       // no proper answer; the error may also be a bad statement's, or some other server's
)

func (f fault) mayBeTheServers() bool { return f >= faultOutage }

const conflictAttempts = 10

var (
	// ErrUnavailable marks a transaction that failed through the database's fault.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrCommitUnknown marks a commit that got no answer, or none that vouches for it.
	ErrCommitUnknown = errors.New("the outcome of the commit is unknown")
)

// TxOptions describe a transaction.
type TxOptions struct {
	// Name says whose it is, in the warning about one that stays open too long.
	Name      string
	Isolation sql.IsolationLevel
	// IdleLimit, if set, is how long PostgreSQL lets the transaction sit between statements.
	IdleLimit time.Duration
	Share     Share
	// Once leaves a conflict to the caller, who can make the transaction smaller.
	Once bool
	// Unprepared keeps none of the user's statements prepared, so that a changed table is no reason to run again.
	Unprepared bool
}

// Transact commits what fn does, unless it fails or panics. After a conflict with another
// transaction fn runs again, as it does when the next try is sure to find its session in order.
func (s *Store) Transact(ctx context.Context, opts TxOptions, fn func(*Tx) error) error {
	backoff := wait.Backoff{Min: time.Millisecond, Max: 250 * time.Millisecond}
	for attempt := 1; ; attempt++ {
		started := time.Now()
		tx := &Tx{store: s}
		tx.keepsPrepared.Store(s.server != nil && !opts.Unprepared)
		tx.owner.Store(ownedByStore)
		err := s.transactOnce(ctx, opts, tx, fn)
		if hooks := tx.end(); err == nil {
			for _, hook := range hooks {
				hook(ctx)
			}
			return nil
		}
		opts.Unprepared = opts.Unprepared || tx.brokeBy(sessionUnfit)
		kind := s.dialect.classify(err)
		if kind == faultReadOnly && s.sweep(ctx, s.users) {
			if attempt == 1 && !errors.Is(err, ErrCommitUnknown) {
				continue
			}
			return unavailable(ctx, err)
		}
		// SQLITE_BUSY after the whole busy timeout is no passing conflict.
		if !tx.brokeBy(sessionUnfit) && (kind != faultConflict || opts.Once || errors.Is(err, ErrCommitUnknown) || time.Since(started) >= sqliteBusyTimeout) {
			return err
		}
		if attempt == conflictAttempts || !wait.Sleep(ctx, backoff.After(attempt)) {
			return fmt.Errorf("the transaction conflicted with others %d times: %w", attempt, err)
		}
	}
}

func (s *Store) transactOnce(ctx context.Context, opts TxOptions, tx *Tx, fn func(*Tx) error) error {
	release, err := s.shares.slots[opts.Share].take(ctx)
	if err != nil {
		return err
	}
	defer release()
	done, err := s.dialect.awaitTurn(ctx)
	if err != nil {
		return unavailable(ctx, err)
	}
	defer done()
	if opts.Isolation == sql.LevelDefault {
		opts.Isolation = s.dialect.isolation()
	}
	raw, err := s.begin(ctx, opts.Isolation)
	if err != nil {
		return unavailable(ctx, err)
	}
	defer raw.detach()
	defer raw.release(ctx)
	defer raw.Rollback() // for a panic; other paths have ended it
	if limit := s.cfg.SlowTransaction; limit > 0 {
		defer time.AfterFunc(limit, func() {
			s.log.Warn("a transaction has stayed open too long: move slow work to a run", "name", opts.Name, "limit", limit)
		}).Stop()
	}

	tx.sql, tx.session = raw.Tx, raw.session
	if opts.IdleLimit > 0 {
		_, err = Exec(ctx, tx, queries.Named("limit_idling"), opts.IdleLimit.Milliseconds())
	}
	if err == nil {
		err = fn(tx)
	}
	if err == nil {
		err = tx.involveStandby(ctx)
	}
	if err == nil {
		err = errors.Join(context.Cause(ctx), tx.usable(ctx))
	}
	if err == nil {
		raw.discard = tx.sessionChanged.Load()
		return s.commit(ctx, raw)
	}
	return tx.blame(ctx, err)
}

// blame rolls tx back, and marks err as ErrUnavailable if it is the database's fault.
func (tx *Tx) blame(ctx context.Context, err error) error {
	lost := tx.store.dialect.classify(tx.sql.Rollback()).mayBeTheServers() || tx.brokeBy(connectionLost)
	if b := tx.broken.Load(); b != nil && errors.Is(b.cause, errEndsTransaction) && !errors.Is(err, b.cause) {
		err = errors.Join(b.cause, err) // whatever the user's code made of it
	}
	if tx.progress.Load() == ranOutOfPatience || errors.Is(err, context.DeadlineExceeded) {
		return err // drivers drop the connection of a statement whose caller's patience ran out
	} else if kind := tx.store.dialect.classify(err); lost || kind == faultOutage {
		return unavailable(ctx, err)
	}
	return err
}

// unavailable blames the database, unless it was the caller who gave up.
func unavailable(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// IsOutage reports whether err, from one of the store's own statements, may pass by itself.
func (s *Store) IsOutage(err error) bool {
	kind := s.dialect.classify(err)
	return errors.Is(err, ErrUnavailable) || kind == faultConflict || kind.mayBeTheServers()
}

// IsLockTimeout reports whether a wait for a lock passed the limit that its transaction had set.
func (s *Store) IsLockTimeout(err error) bool { return s.dialect.classify(err) == faultLocked }

// IsConflict reports whether err is a deadlock or a serialization failure, which a smaller transaction may escape.
func (s *Store) IsConflict(err error) bool { return s.dialect.classify(err) == faultConflict }
