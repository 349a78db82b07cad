package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/pqconn"
)

var errEndsTransaction = errors.New("but only Millrace may end its transaction: return nil to commit or an error to roll back, or use a savepoint")

// Statements is what the store needs of a *sql.Tx.
type Statements interface {
	executor
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	Rollback() error
}

// Tx is a transaction that refuses further work once the database has abandoned it.
type Tx struct {
	store   *Store
	sql     Statements
	session Session
	refusal error      // of the user's own SQL, if the transaction has a better way for that
	turn    sync.Mutex // keeps a user's statement from running under our role

	owner    atomic.Int32 // who ends it
	progress atomic.Int32 // what its statements have shown
	broken   atomic.Pointer[breakage]
	sharing  atomic.Pointer[Sharing] // nil unless several events are handled in it
	// sessionChanged is set once a user's statement may have made a setting that a commit would keep.
	sessionChanged atomic.Bool
	// keepsPrepared has the connection keep the user's repeated statements prepared.
	keepsPrepared atomic.Bool

	mu          sync.Mutex
	afterCommit []func(context.Context)
}

// Who ends a transaction.
const (
	ownedByCaller int32 = iota // it is bound
	ownedByStore               // Transact will
	ownedByNobody              // Transact has
)

// What a transaction's statements have shown.
const (
	mayOnlyHaveRead  int32 = iota
	hasWritten             // by one of our own statements
	ranOutOfPatience       // a statement failed because its own context had ended
)

// breakage is why a transaction can do no more work.
type breakage struct {
	cause error
	kind  breakageKind
}

type breakageKind int

const (
	aborted        breakageKind = iota
	connectionLost              // as the rollback found
	sessionUnfit                // for its role or its prepared statements, which the next try will allow for
)

func (tx *Tx) bound() bool { return tx.owner.Load() == ownedByCaller }

func (tx *Tx) brokeBy(kind breakageKind) bool {
	b := tx.broken.Load()
	return b != nil && b.kind == kind
}

// Bind wraps a transaction that the caller commits.
func (s *Store) Bind(tx *sql.Tx) *Tx { return &Tx{store: s, sql: tx} }

// Store returns the store that tx is on.
func (tx *Tx) Store() *Store { return tx.store }

// NoteWrite takes the outcome of one of Millrace's statements that certainly writes.
func (tx *Tx) NoteWrite(err error) {
	if err == nil {
		tx.progress.Store(hasWritten)
	}
}

// AfterCommit has Transact call fn once tx has committed, outside any transaction. It
// reports false for a bound transaction, whose commit we cannot see.
func (tx *Tx) AfterCommit(fn func(context.Context)) bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	open := tx.owner.Load() == ownedByStore
	if open {
		tx.afterCommit = append(tx.afterCommit, fn)
	}
	return open
}

// end returns what is to follow a commit, and admits no more of it.
func (tx *Tx) end() []func(context.Context) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.owner.Store(ownedByNobody)
	return tx.afterCommit
}

// Abort rolls tx back, so that its owner cannot commit half of a write that failed with err.
func (tx *Tx) Abort(err error) error { return tx.abort(err, aborted) }

func (tx *Tx) abort(err error, kind breakageKind) error {
	if !tx.broken.CompareAndSwap(nil, &breakage{err, kind}) {
		return err
	}
	if tx.store.dialect.classify(tx.sql.Rollback()).mayBeTheServers() && kind == aborted {
		tx.broken.Store(&breakage{err, connectionLost})
	}
	return err
}

func (tx *Tx) usable(ctx context.Context) error {
	if b := tx.broken.Load(); b != nil {
		return errors.Join(sql.ErrTxDone, b.cause)
	}
	if err := tx.store.dialect.stillOpen(ctx, tx.sql); err != nil {
		return tx.Abort(err)
	}
	return nil
}

// after ends at once a transaction that a failed statement has cost.
func (tx *Tx) after(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		tx.progress.Store(ranOutOfPatience)
	}
	if errors.Is(err, pqconn.ErrStale) {
		return tx.runAgain(err)
	}
	if err != nil && tx.store.dialect.stillOpen(ctx, tx.sql) != nil {
		return tx.Abort(errors.Join(err, errRolledBack))
	}
	return err
}

// runAgain rolls tx back, so that no savepoint can hide err, and has Transact try again.
func (tx *Tx) runAgain(err error) error {
	return tx.abort(fmt.Errorf("the transaction will run again: %w", err), sessionUnfit)
}

func (tx *Tx) forUsers(ctx context.Context) context.Context {
	if tx.keepsPrepared.Load() {
		return pqconn.Keep(ctx)
	}
	return ctx
}

// admit fails unless a user's query may run. One that would end tx is refused, and tx rolled back:
// after it, Millrace's rows and the user's would no longer commit together.
func (tx *Tx) admit(ctx context.Context, query string) error {
	if tx.refusal != nil {
		return tx.refusal
	} else if command := transactionEnder(tx.store.dialect.tokens(), query); command != "" && !tx.bound() {
		return tx.Abort(fmt.Errorf("the function ran %s, %w", command, errEndsTransaction))
	}
	return tx.usable(ctx)
}

// ExecContext is sql.Tx's, for a user's SQL.
func (tx *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	tx.foresee(ctx, query)
	tx.turn.Lock()
	defer tx.turn.Unlock()
	if err := tx.admit(ctx, query); err != nil {
		return nil, err
	}
	result, err := tx.sql.ExecContext(tx.forUsers(ctx), query, args...)
	return result, tx.after(ctx, err)
}

// QueryContext is sql.Tx's, for a user's SQL.
func (tx *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	tx.foresee(ctx, query)
	tx.turn.Lock()
	defer tx.turn.Unlock()
	if err := tx.admit(ctx, query); err != nil {
		return nil, err
	}
	rows, err := tx.sql.QueryContext(tx.forUsers(ctx), query, args...)
	return rows, tx.after(ctx, err)
}

// QueryRowContext is sql.Tx's, for a user's SQL.
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if tx.refusal != nil {
		return failedRow(tx.refusal)
	}
	tx.foresee(ctx, query)
	tx.turn.Lock()
	defer tx.turn.Unlock()
	_ = tx.admit(ctx, query) // a refusal has rolled tx back, and the row then says sql.ErrTxDone
	row := tx.sql.QueryRowContext(tx.forUsers(ctx), query, args...)
	_ = tx.after(ctx, row.Err()) // the row carries the error
	return row
}

// PrepareContext is sql.Tx's, for a user's SQL.
func (tx *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	tx.foresee(ctx, query)
	if err := tx.admit(ctx, query); err != nil {
		return nil, err
	}
	return tx.sql.PrepareContext(ctx, query)
}
