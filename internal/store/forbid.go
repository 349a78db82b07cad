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

// guardedConnector makes connections that honour ForbidTransactions.
type guardedConnector struct{ driver.Connector }

// fullConn is what both of our drivers' connections offer to database/sql.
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
	return guardedConn{conn.(fullConn)}, nil
}

func (c guardedConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if reason, forbidden := ctx.Value(forbiddenKey{}).(error); forbidden {
		return nil, reason
	}
	return c.fullConn.BeginTx(ctx, opts)
}
