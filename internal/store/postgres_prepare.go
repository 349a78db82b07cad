package store

import (
	"context"
	"database/sql/driver"
	"reflect"
	"strings"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

// frequent begins a statement that runs for every event or every round. A connection keeps it
// prepared, which saves parsing and planning it, and on the users' pool a round trip.
const frequent = "/* millrace: frequent */ "

// byIndexAlways sets up the forwarder's sessions. A kept plan may be made while the outbox is
// empty, and must still serve a backlog of millions.
const byIndexAlways = `SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
	SET enable_bitmapscan = off; SET jit = off`

// ownsSession reports whether one server session serves conn for life. A pooler passes
// sessions around, and so makes up the process id that it gives at login.
func ownsSession(ctx context.Context, conn fullConn) (bool, error) {
	rows, err := conn.QueryContext(ctx, "SELECT pg_backend_pid()", nil)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	if err := rows.Next(row); err != nil {
		return false, err
	}
	atLogin := reflect.ValueOf(conn).Elem().FieldByName("pid") // lib/pq has no accessor
	return atLogin.CanInt() && row[0] == atLogin.Int(), nil
}

// preparingConn is a connection that owns its session.
type preparingConn struct {
	*postgresConn
	prepared map[string]preparedStatement
	// Beside open rows or a COPY, lib/pq refuses a plain statement and says why. A prepared one
	// would break the connection, and a caller's mistake would look like an outage.
	rowsOpen, mayBeCopying bool
}

// PrepareContext is how a COPY begins.
func (c *preparingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	c.mayBeCopying = true
	return c.postgresConn.PrepareContext(ctx, query)
}

func (c *preparingConn) ResetSession(ctx context.Context) error {
	c.mayBeCopying = false
	return c.postgresConn.ResetSession(ctx)
}

func (c *preparingConn) runsPrepared(query string) bool {
	return !c.rowsOpen && !c.mayBeCopying && strings.HasPrefix(query, frequent)
}

type preparedStatement interface {
	driver.StmtExecContext
	driver.StmtQueryContext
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
	conn *preparingConn
}

func (r openRows) Close() error {
	r.conn.rowsOpen = false
	return r.fullRows.Close()
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if !c.runsPrepared(query) {
		return c.postgresConn.ExecContext(ctx, query, args)
	}
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := statement.ExecContext(ctx, args)
	return result, c.forgetIfStale(err)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.query(ctx, query, args)
	if err != nil {
		return nil, err
	}
	c.rowsOpen = true
	return openRows{rows.(fullRows), c}, nil
}

func (c *preparingConn) query(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if !c.runsPrepared(query) {
		return c.postgresConn.QueryContext(ctx, query, args)
	}
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args)
	return rows, c.forgetIfStale(err)
}

func (c *preparingConn) prepare(ctx context.Context, query string) (preparedStatement, error) {
	if c.prepared[query] == nil {
		statement, err := c.postgresConn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		c.prepared[query] = statement.(preparedStatement)
	}
	return c.prepared[query], nil
}

// forgetIfStale recovers from a user's DEALLOCATE, and from a migration that changes a result's type.
func (c *preparingConn) forgetIfStale(err error) error {
	if pq.As(err, pqerror.InvalidSQLStatementName, pqerror.FeatureNotSupported) != nil {
		clear(c.prepared)
	}
	return err
}
