package main

import (
	"context"
	"database/sql"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
)

const (
	createAccounts = `CREATE TABLE accounts (key text PRIMARY KEY, changes bigint NOT NULL)`
	changeAccount  = `INSERT INTO accounts AS a VALUES ($1, 1) ON CONFLICT (key) DO UPDATE SET changes = a.changes + 1`
	countChanges   = `SELECT coalesce(sum(changes), 0) FROM accounts`
)

// A writer commits one state row and one event, and calls beforeCommit last in the transaction.
type writer func(ctx context.Context, e event, beforeCommit func()) error

// openPool gives the peers Millrace's driver and pool size.
func (t *trial) openPool() (*sql.DB, error) {
	db, err := sql.Open("postgres", t.url)
	if err != nil {
		return nil, err
	}
	t.onClose(db.Close)
	size := millrace.DefaultConfig().Database.MaxConnections
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db, nil
}

// createAccounts gives the trial a new database with the business table, and returns a pool on it.
func (t *trial) createAccounts(ctx context.Context) (*sql.DB, error) {
	if err := t.createDatabase(ctx, false); err != nil {
		return nil, err
	}
	db, err := t.openPool()
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, createAccounts)
	return db, err
}

// prepareWriting makes a database, a topic and the contender's empty outbox.
func (t *trial) prepareWriting(ctx context.Context, c contender) (*sql.DB, error) {
	db, err := t.createAccounts(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.createTopic(ctx, t.topic, nil); err != nil {
		return nil, err
	}
	if err := c.load(ctx, t, events{aggregates: 1, bytes: 1}); err != nil {
		return nil, err
	}
	return db, t.settle(ctx)
}

func verifyChanges(ctx context.Context, db *sql.DB, want int) error {
	var changes int
	if err := db.QueryRowContext(ctx, countChanges).Scan(&changes); err != nil {
		return err
	}
	if changes != want {
		return fmt.Errorf("%d events made %d changes of state", want, changes)
	}
	return nil
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// share calls do for each number from first on. An aggregate stays with one of the
// goroutines, so its events commit in the order of their numbers.
func (e events) share(ctx context.Context, first, goroutines int, do func(ctx context.Context, number int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for own := range goroutines {
		group.Go(func() error {
			for number := first; number < e.count; number++ {
				if number%e.aggregates%goroutines != own {
					continue
				}
				if err := do(ctx, number); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
