package store

import (
	"context"
	"database/sql/driver"
)

type forbiddenKey struct{}

// ForbidTransactions returns a context with which a pool that Open made refuses BeginTx,
// giving reason. Transact still works, and a nil reason lifts the ban.
func ForbidTransactions(ctx context.Context, reason error) context.Context {
	return context.WithValue(ctx, forbiddenKey{}, reason)
}

// forbidden returns the reason that ForbidTransactions was given, if any.
func forbidden(ctx context.Context) error {
	reason, _ := ctx.Value(forbiddenKey{}).(error)
	return reason
}

// guardedConnector makes SQLite connections that honour ForbidTransactions, and keep their statements compiled.
type guardedConnector struct{ driver.Connector }

// fullConn is what the SQLite driver's connection offers to database/sql.
type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type guardedConn struct{ fullConn }

func (c guardedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return guardedConn{compiledConn{conn.(fullConn), map[string]compiled{}}}, nil
}

func (c guardedConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if reason := forbidden(ctx); reason != nil {
		return nil, reason
	}
	return c.fullConn.BeginTx(ctx, opts)
}
