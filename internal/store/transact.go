package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/wait"
)

// fault is what an error says about the database.
type fault int

const (
	faultOther      fault = iota
	faultConflict         // a deadlock or a serialization failure
	faultOutage           // the server says that it cannot work
	faultConnection       // the server did not answer; the error may also be some other server's
)

const conflictAttempts = 10

var (
	// ErrUnavailable marks a transaction that failed through the database's fault.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrCommitUnknown marks a commit that got no answer.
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
}

// Transact commits what fn does, unless it fails or panics. After a conflict with another
// transaction fn runs again.
func (s *Store) Transact(ctx context.Context, opts TxOptions, fn func(*Tx) error) error {
	backoff := config.Backoff{Min: time.Millisecond, Max: 250 * time.Millisecond}
	for attempt := 1; ; attempt++ {
		started := time.Now()
		tx := &Tx{store: s, managed: true}
		err := s.transactOnce(ctx, opts, tx, fn)
		if hooks := tx.end(); err == nil {
			for _, hook := range hooks {
				hook(ctx)
			}
			return nil
		}
		// SQLITE_BUSY after the whole busy timeout is no passing conflict.
		if s.dialect.classify(err) != faultConflict || time.Since(started) >= sqliteBusyTimeout {
			return err
		}
		if attempt == conflictAttempts || !wait.Sleep(ctx, backoff.After(attempt)) {
			return fmt.Errorf("the transaction conflicted with others %d times: %w", attempt, err)
		}
	}
}

func (s *Store) transactOnce(ctx context.Context, opts TxOptions, tx *Tx, fn func(*Tx) error) error {
	release, err := s.shares.take(ctx, opts.Share)
	if err != nil {
		return err
	}
	defer release()
	done, err := s.awaitTurn(ctx)
	if err != nil {
		return unavailable(ctx, err)
	}
	defer done()
	if opts.Isolation == sql.LevelDefault && s.writer == nil {
		opts.Isolation = sql.LevelReadCommitted // whatever the server's default is
	}
	raw, err := s.users.BeginTx(ForbidTransactions(ctx, nil), &sql.TxOptions{Isolation: opts.Isolation})
	if err != nil {
		return unavailable(ctx, fmt.Errorf("begin: %w", err))
	}
	defer raw.Rollback() // for a panic; other paths have ended it
	if limit := s.cfg.SlowTransaction; limit > 0 {
		defer time.AfterFunc(limit, func() {
			s.log.Warn("a transaction has stayed open too long: move slow work to a run", "name", opts.Name, "limit", limit)
		}).Stop()
	}

	tx.sql = raw
	if opts.IdleLimit > 0 {
		_, err = s.exec(ctx, tx, "limit_idling", opts.IdleLimit.Milliseconds())
	}
	if err == nil {
		err = fn(tx)
	}
	if err == nil {
		err = errors.Join(context.Cause(ctx), tx.usable(ctx))
	}
	if err == nil {
		return s.commitOutcome(ctx, raw.Commit())
	}
	lost := s.connectionLost(raw.Rollback()) || tx.lost.Load()
	if tx.gaveUp.Load() || errors.Is(err, context.DeadlineExceeded) {
		return err // drivers drop the connection of a statement whose caller's patience ran out
	} else if lost || s.dialect.classify(err) == faultOutage {
		return unavailable(ctx, err)
	}
	return err
}

// connectionLost reads the result of a rollback.
func (s *Store) connectionLost(rollback error) bool {
	kind := s.dialect.classify(rollback)
	return kind == faultOutage || kind == faultConnection
}

func (s *Store) commitOutcome(ctx context.Context, err error) error {
	switch kind := s.dialect.classify(err); {
	case err == nil:
		return nil
	case kind == faultOutage, kind == faultConnection, ctx.Err() != nil:
		return fmt.Errorf("%w: %w", ErrCommitUnknown, unavailable(ctx, err))
	default:
		return fmt.Errorf("commit: %w", err)
	}
}

// unavailable blames the database, unless it was the caller who gave up.
func unavailable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// IsOutage reports whether err, from one of the store's own statements, may pass by itself.
func (s *Store) IsOutage(err error) bool {
	return errors.Is(err, ErrUnavailable) || s.dialect.classify(err) != faultOther
}
