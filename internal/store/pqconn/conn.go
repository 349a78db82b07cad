package pqconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/lib/pq"
)

// ErrUnreplicated marks a commit that lib/pq would report as a success.
var ErrUnreplicated = errors.New("the server stopped waiting for its synchronous standby, so a failover may undo the commit")

// StandbyRoutine is the server's routine that warns of such a commit.
const StandbyRoutine = "SyncRepWaitForLSN"

// pqConn is what lib/pq's connection offers to database/sql.
type pqConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
	driver.NamedValueChecker
}

// offering returns a connection, a statement or rows of lib/pq's as a T. It closes one that is none.
func offering[T io.Closer](value io.Closer) (T, error) {
	full, ok := value.(T)
	if !ok {
		return full, errors.Join(fmt.Errorf("this version of lib/pq lacks a method that Millrace needs on %T: "+
			"upgrade Millrace, or use the lib/pq that its go.mod names", value), value.Close())
	}
	return full, nil
}

// connection is lib/pq's connection with our guards.
type connection struct {
	pqConn
	preparing
	keeping
	beforeBegin  func(context.Context) error
	line         *line
	server       *Server
	txEnds       <-chan struct{} // of the open transaction's Control
	unreplicated bool            // the server has said so of the last commit
}

// hear picks out the warning that is the only sign of a commit whose wait for the standby was
// cancelled. It goes by the routine's name, since the text is translated.
func (c *connection) hear(notice *pq.Error) {
	c.unreplicated = c.unreplicated || notice.Routine == StandbyRoutine
}

// vouch turns the success of such a commit into an error.
func (c *connection) vouch(err error) error {
	if c.unreplicated && (err == nil || errors.Is(err, io.EOF)) {
		err = ErrUnreplicated
	}
	c.unreplicated = false
	return err
}

// Control is what the owner of a transaction shares with its connection.
type Control struct {
	// Ends is the Done of a context whose end makes the owner cancel the transaction's.
	Ends <-chan struct{}
	// HangUp is set by BeginTx, and closes the socket. lib/pq has no other way out of a commit
	// than a cancel, which PostgreSQL may answer with success.
	HangUp func()
}

type controlKey struct{}

// WithControl returns a context for BeginTx.
func WithControl(ctx context.Context, control *Control) context.Context {
	return context.WithValue(ctx, controlKey{}, control)
}

// unwatched spares a statement the goroutine with which lib/pq watches its context, if the transaction's does as well.
func (c *connection) unwatched(ctx context.Context) context.Context {
	if c.txEnds != nil && ctx.Done() == c.txEnds && ctx.Err() == nil {
		return context.Background()
	}
	return ctx
}

// BeginTx watches the BEGIN itself, which lib/pq does not. Transactions must stay lib/pq's own:
// its Commit panics on a connection that has also had one which it did not begin.
func (c *connection) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if c.beforeBegin != nil {
		if err := c.beforeBegin(ctx); err != nil {
			return nil, err
		}
	}
	defer context.AfterFunc(ctx, c.line.cutIfSilent)()
	if err := c.dropOutdated(); err != nil {
		return nil, err
	}
	tx, err := c.pqConn.BeginTx(ctx, opts)
	if err != nil {
		return nil, err
	}
	if control, owned := ctx.Value(controlKey{}).(*Control); owned {
		control.HangUp, c.txEnds = c.line.cut, control.Ends
	}
	return vouchedTx{tx, c}, nil
}

type vouchedTx struct {
	driver.Tx
	conn *connection
}

func (tx vouchedTx) Commit() error {
	tx.conn.txEnds = nil
	return tx.conn.vouch(tx.Tx.Commit())
}

func (tx vouchedTx) Rollback() error {
	tx.conn.txEnds = nil
	return tx.Tx.Rollback()
}

func (c *connection) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.exec(ctx, query, args)
	return result, c.vouch(err)
}

func (c *connection) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.query(ctx, query, args)
	if err != nil {
		return nil, err
	}
	full, err := offering[fullRows](rows)
	if err != nil {
		return nil, err
	}
	c.rowsOpen = true
	return openRows{full, c}, nil
}

// fullRows is what lib/pq's rows offer to database/sql.
type fullRows interface {
	driver.RowsNextResultSet
	driver.RowsColumnTypeScanType
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
}

type openRows struct {
	fullRows
	conn *connection
}

func (r openRows) Next(into []driver.Value) error {
	if err := r.fullRows.Next(into); err != nil {
		return r.conn.vouch(err)
	}
	return nil
}

func (r openRows) Close() error {
	r.conn.rowsOpen = false
	return r.conn.vouch(r.fullRows.Close())
}

// ResetSession drops an idle connection once a sibling was found silent, as it probably is too.
// It also drops one whose cancel request could yet hit a later statement.
func (c *connection) ResetSession(ctx context.Context) error {
	if c.line.cuts.Load() != c.line.cutsAtDial || c.line.cancelled.Load() {
		return driver.ErrBadConn
	}
	c.mayBeCopying, c.unreplicated = false, false
	return c.pqConn.ResetSession(ctx)
}

// Close hides a failure to say goodbye on a connection that was cut. The socket is closed either way.
func (c *connection) Close() error {
	c.server.open.remove(c.line)
	_ = c.pqConn.Close()
	return nil
}
