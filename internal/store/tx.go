package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// Tx is a transaction that refuses further work once the database has abandoned it.
type Tx struct {
	store  *Store
	sql    *sql.Tx
	broken atomic.Pointer[error]
	lost   atomic.Bool // Abort found the connection gone
	gaveUp atomic.Bool // a statement failed because its own context had ended

	managed     bool // Transact commits it
	mu          sync.Mutex
	afterCommit []func(context.Context)
}

// Bind wraps a transaction that the caller commits.
func (s *Store) Bind(tx *sql.Tx) *Tx { return &Tx{store: s, sql: tx} }

// AfterCommit has Transact call fn once tx has committed, outside any transaction. It
// reports false for a bound transaction, whose commit we cannot see.
func (tx *Tx) AfterCommit(fn func(context.Context)) bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.managed {
		tx.afterCommit = append(tx.afterCommit, fn)
	}
	return tx.managed
}

// end returns what is to follow a commit, and admits no more of it.
func (tx *Tx) end() []func(context.Context) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.managed = false
	return tx.afterCommit
}

// Abort rolls tx back, so that its owner cannot commit half of a write that failed with err.
func (tx *Tx) Abort(err error) error {
	if tx.broken.CompareAndSwap(nil, &err) {
		tx.lost.Store(tx.store.connectionLost(tx.sql.Rollback()))
	}
	return err
}

func (tx *Tx) usable(ctx context.Context) error {
	if cause := tx.broken.Load(); cause != nil {
		return errors.Join(sql.ErrTxDone, *cause)
	}
	if err := tx.store.dialect.stillOpen(ctx, tx.sql); err != nil {
		return tx.Abort(err)
	}
	return nil
}

// after ends at once a transaction that a failed statement has cost.
func (tx *Tx) after(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		tx.gaveUp.Store(true)
	}
	if err != nil && tx.store.dialect.stillOpen(ctx, tx.sql) != nil {
		return tx.Abort(errors.Join(err, errRolledBack))
	}
	return err
}

// ExecContext is sql.Tx's.
func (tx *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if err := tx.usable(ctx); err != nil {
		return nil, err
	}
	result, err := tx.sql.ExecContext(ctx, query, args...)
	return result, tx.after(ctx, err)
}

// QueryContext is sql.Tx's.
func (tx *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := tx.usable(ctx); err != nil {
		return nil, err
	}
	rows, err := tx.sql.QueryContext(ctx, query, args...)
	return rows, tx.after(ctx, err)
}

// QueryRowContext is sql.Tx's.
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	_ = tx.usable(ctx) // an unusable tx is rolled back, and the row then says sql.ErrTxDone
	row := tx.sql.QueryRowContext(ctx, query, args...)
	_ = tx.after(ctx, row.Err()) // the row carries the error
	return row
}

// PrepareContext is sql.Tx's.
func (tx *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	if err := tx.usable(ctx); err != nil {
		return nil, err
	}
	return tx.sql.PrepareContext(ctx, query)
}
