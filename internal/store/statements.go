package store

import (
	"context"
	"database/sql"
	"fmt"
)

// Querier is where a query runs: a Store, a Pool or a Tx.
type Querier interface {
	run(ctx context.Context, q Query, statement func(on executor, text string) error) error
}

// executor is a *sql.DB, a *sql.Conn or a *sql.Tx.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Pool runs each statement as a transaction of its own.
type Pool struct {
	store *Store
	conns *sql.DB
}

func (p Pool) run(ctx context.Context, q Query, statement func(executor, string) error) error {
	text, err := p.store.Text(q)
	try := func() error {
		on, done := p.store.spare.lend(ctx, p.conns)
		defer done()
		return statement(on, text)
	}
	if err == nil {
		err = try()
	}
	if p.store.dialect.classify(err) == faultReadOnly && p.store.sweep(ctx, p.conns) {
		err = try()
	}
	return q.failed(err)
}

func (tx *Tx) run(ctx context.Context, q Query, statement func(executor, string) error) error {
	text, err := tx.store.Text(q)
	if err == nil {
		err = tx.own(ctx, func(on executor) error { return statement(on, text) })
	}
	return q.failed(err)
}

func (q Query) failed(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", q.Name, err)
	}
	return nil
}

// Exec runs a statement and returns how many rows it changed. Outside a transaction, Write is the safer way.
func Exec(ctx context.Context, on Querier, q Query, args ...any) (changed int64, err error) {
	_, changed, err = exec(ctx, on, q, args)
	return changed, err
}

func exec(ctx context.Context, on Querier, q Query, args []any) (result sql.Result, changed int64, err error) {
	err = on.run(ctx, q, func(on executor, text string) (err error) {
		if result, err = on.ExecContext(ctx, text, args...); err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return result, changed, err
}

// Exec runs one of Millrace's statements, and returns how many rows it changed.
func (tx *Tx) Exec(ctx context.Context, q Query, args ...any) (int64, error) {
	return Exec(ctx, tx, q, args...)
}

// Change runs a statement that must change exactly that many rows.
func (tx *Tx) Change(ctx context.Context, want int64, q Query, args ...any) error {
	_, err := tx.ChangeWithResult(ctx, want, q, args...)
	return err
}

// ChangeWithResult is Change for a caller that must pass the database's result on.
func (tx *Tx) ChangeWithResult(ctx context.Context, want int64, q Query, args ...any) (sql.Result, error) {
	result, changed, err := exec(ctx, tx, q, args)
	if err == nil && changed != want {
		return nil, tx.Abort(fmt.Errorf("%s changed %d rows instead of %d: the transaction's own SQL, a trigger or a "+
			"row security policy has interfered with Millrace's tables", q.Name, changed, want))
	}
	tx.NoteWrite(err)
	return result, err
}

// Write runs a statement that commits by itself, and returns how many rows it changed.
func (p Pool) Write(ctx context.Context, q Query, args ...any) (int64, error) {
	return inTurn(ctx, p, func() (int64, error) { return Exec(ctx, p, q, args...) })
}

// WriteAndCollect is Collect for a statement that writes, and commits by itself.
func WriteAndCollect[T any](ctx context.Context, p Pool, q Query, columns func(*T) []any, args ...any) ([]T, error) {
	return inTurn(ctx, p, func() ([]T, error) { return Collect(ctx, p, q, columns, args...) })
}

func inTurn[T any](ctx context.Context, p Pool, write func() (T, error)) (none T, _ error) {
	done, err := p.store.dialect.awaitTurn(ctx)
	if err != nil {
		return none, err
	}
	defer done()
	result, err := write()
	if err := p.store.dialect.trust(ctx, err); err != nil {
		return none, err
	}
	return result, nil
}

// Each runs a query, scans each row into the fields that columns lists, and lends it to use.
func Each[T any](ctx context.Context, on Querier, q Query, columns func(*T) []any, use func(*T), args ...any) error {
	return on.run(ctx, q, func(on executor, text string) error {
		rows, err := on.QueryContext(ctx, text, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		var row, zero T
		for slots := columns(&row); rows.Next(); row = zero {
			if err := rows.Scan(slots...); err != nil {
				return err
			}
			use(&row)
		}
		return rows.Err()
	})
}

// Collect returns all of a query's rows, or none.
func Collect[T any](ctx context.Context, on Querier, q Query, columns func(*T) []any, args ...any) (all []T, err error) {
	if err := Each(ctx, on, q, columns, func(row *T) { all = append(all, *row) }, args...); err != nil {
		return nil, err
	}
	return all, nil
}

// First is Collect for a query with at most one row.
func First[T any](ctx context.Context, on Querier, q Query, columns func(*T) []any, args ...any) (row T, found bool, err error) {
	all, err := Collect(ctx, on, q, columns, args...)
	if len(all) == 0 {
		return row, false, err
	}
	return all[0], true, nil
}
