package store

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/lib/pq"
)

// lib/pq spends a round trip on BEGIN, and two on a statement with arguments. The inbox, whose
// transactions are many and tiny, gets both for one: its BEGIN is held back, and goes in front
// of a first statement that has its arguments written in.

type heldBeginKey struct{}

const heldBegin = "BEGIN ISOLATION LEVEL READ COMMITTED;\n"

func withHeldBegin(ctx context.Context) context.Context {
	return context.WithValue(ctx, heldBeginKey{}, true)
}

// BeginTx also watches the BEGIN itself, which lib/pq does not.
func (c *postgresConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	stopWatching := context.AfterFunc(ctx, c.line.cutIfSilent)
	if ctx.Value(heldBeginKey{}) != nil {
		c.beginHeld, c.heldTx = true, ctx
		return heldTx{c, stopWatching}, nil
	}
	defer stopWatching()
	return c.guardedConn.BeginTx(ctx, opts)
}

func (c *postgresConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	ctx = c.withinTx(ctx)
	if c.beginHeld && len(args) == 0 {
		c.beginHeld = false
		rows, err := c.guardedConn.QueryContext(ctx, heldBegin+query, nil)
		if err != nil && ctx.Err() == nil && !c.IsValid() {
			c.line.cuts.Add(1) // database/sql would have tried the pool's other stale connections at once
		}
		return rows, err
	}
	if err := c.sendBegin(ctx); err != nil {
		return nil, err
	}
	return c.guardedConn.QueryContext(ctx, query, args)
}

func (c *postgresConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	ctx = c.withinTx(ctx)
	if err := c.sendBegin(ctx); err != nil {
		return nil, err
	}
	return c.guardedConn.ExecContext(ctx, query, args)
}

func (c *postgresConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if err := c.sendBegin(ctx); err != nil {
		return nil, err
	}
	return c.guardedConn.PrepareContext(ctx, query)
}

// withinTx has the end of a held transaction's context cancel a statement that has no end of
// its own, as lib/pq does for transactions that it began.
func (c *postgresConn) withinTx(ctx context.Context) context.Context {
	if c.heldTx != nil && ctx.Done() == nil {
		return c.heldTx
	}
	return ctx
}

func (c *postgresConn) sendBegin(ctx context.Context) (err error) {
	if c.beginHeld {
		c.beginHeld = false
		_, err = c.guardedConn.ExecContext(ctx, heldBegin, nil)
	}
	return err
}

type heldTx struct {
	conn         *postgresConn
	stopWatching func() bool
}

func (t heldTx) Commit() error   { return t.end(driver.Tx.Commit) }
func (t heldTx) Rollback() error { return t.end(driver.Tx.Rollback) }

func (t heldTx) end(how func(driver.Tx) error) error {
	defer t.stopWatching()
	t.conn.heldTx = nil
	if t.conn.beginHeld {
		t.conn.beginHeld = false
		return nil
	}
	return how(t.conn.fullConn.(driver.Tx)) // lib/pq's connection is its own transaction
}

// withLiterals writes up to nine arguments into query, quoted by the driver.
func withLiterals(query string, args ...string) string {
	parts := strings.Split(query, "$")
	for i, part := range parts[1:] {
		parts[i+1] = pq.QuoteLiteral(args[part[0]-'1']) + part[1:]
	}
	return strings.Join(parts, "")
}
