package pqconn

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

// Prepared marks query as one to keep prepared. lib/pq has no statement cache, and database/sql's
// would also prepare behind a pooler, where the next transaction has another session.
func Prepared(query string) string { return frequent + query }

// ownsSession reports whether one server session serves conn for life. A pooler passes
// sessions around, and so makes up the process id that it gives at login.
func (s *Server) ownsSession(conn driver.Conn, backendPID driver.Value) bool {
	atLogin, found := loginPID(conn)
	if !found {
		s.warnOfNoPID()
	}
	return found && backendPID == atLogin
}

// loginPID reads a private field, since lib/pq has no accessor for it.
func loginPID(conn driver.Conn) (pid int64, found bool) {
	fields := reflect.Indirect(reflect.ValueOf(conn))
	if fields.Kind() != reflect.Struct {
		return 0, false
	}
	field := fields.FieldByName("pid")
	if !field.CanInt() {
		return 0, false
	}
	return field.Int(), true
}

// preparing is the state of a connection's prepared statements.
type preparing struct {
	prepared map[string]preparedStatement // nil unless the connection owns its session
	// Beside open rows or a COPY, lib/pq refuses a plain statement and says why. A prepared one
	// would break the connection, and a caller's mistake would look like an outage.
	rowsOpen, mayBeCopying bool
}

// PrepareContext is how a COPY begins.
func (c *connection) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	c.mayBeCopying = true
	return c.pqConn.PrepareContext(ctx, query)
}

type preparedStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparedFor returns nil for a statement that is to be sent as text. A failure of any other goes through judge.
func (c *connection) preparedFor(ctx context.Context, query string, args []driver.NamedValue) (_ preparedStatement, judge func(*connection, error) error, err error) {
	switch {
	case c.prepared == nil || c.rowsOpen || c.mayBeCopying:
		return nil, nil, nil
	case !strings.HasPrefix(query, frequent):
		statement, err := c.keep(ctx, query, args)
		return statement, (*connection).markIfStale, err
	case c.prepared[query] == nil:
		c.prepared[query], err = c.prepare(ctx, query)
	}
	return c.prepared[query], (*connection).forgetIfStale, err
}

func (c *connection) prepare(ctx context.Context, query string) (preparedStatement, error) {
	statement, err := c.pqConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return offering[preparedStatement](statement)
}

func (c *connection) exec(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, judge, err := c.preparedFor(ctx, query, args)
	if err != nil {
		return nil, err
	} else if statement == nil {
		return c.pqConn.ExecContext(ctx, query, args)
	}
	result, err := statement.ExecContext(c.unwatched(ctx), args)
	return result, judge(c, err)
}

func (c *connection) query(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, judge, err := c.preparedFor(ctx, query, args)
	if err != nil {
		return nil, err
	} else if statement == nil {
		return c.pqConn.QueryContext(ctx, query, args)
	}
	rows, err := statement.QueryContext(c.unwatched(ctx), args)
	return rows, judge(c, err)
}

// forgetIfStale recovers from a user's DEALLOCATE, and from a migration that changes a result's type.
// The statement that finds out still fails, once.
func (c *connection) forgetIfStale(err error) error {
	if pq.As(err, pqerror.InvalidSQLStatementName, pqerror.FeatureNotSupported) != nil {
		clear(c.prepared)
	}
	return err
}
