package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// A connection to SQLite keeps that many statements compiled, each of at most that many bytes.
const mostCompiled, longestCompiled = 128, 8 << 10

// compiledConn keeps statements compiled, since compiling one with its triggers costs more than running it.
// SQLite compiles one again by itself when the schema has changed, so none can be out of date.
type compiledConn struct {
	fullConn
	idle map[string]compiled // a statement is taken out while it runs, or its rows are open
}

type compiled interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// worthKeeping leaves out a statement with no arguments. It may be a PRAGMA, which acts as it is compiled.
func worthKeeping(query string, args []driver.NamedValue) bool {
	return len(args) > 0 && len(query) <= longestCompiled
}

func (c compiledConn) take(ctx context.Context, query string) (compiled, error) {
	if statement, found := c.idle[query]; found {
		delete(c.idle, query)
		return statement, nil
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.(compiled), nil
}

// giveBack passes on the failure of the statement's run. It makes room by dropping any other.
func (c compiledConn) giveBack(query string, statement compiled, failure error) error {
	if failure != nil || c.idle[query] != nil {
		_ = statement.Close() // it can only repeat the failure
		return failure
	}
	for other, kept := range c.idle {
		if len(c.idle) < mostCompiled {
			break
		}
		delete(c.idle, other)
		_ = kept.Close() // its last run ended well
	}
	c.idle[query] = statement
	return nil
}

func (c compiledConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if !worthKeeping(query, args) {
		return c.fullConn.ExecContext(ctx, query, args)
	}
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := statement.ExecContext(ctx, args)
	return result, c.giveBack(query, statement, err)
}

func (c compiledConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if !worthKeeping(query, args) {
		return c.fullConn.QueryContext(ctx, query, args)
	}
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args)
	if err != nil {
		return nil, c.giveBack(query, statement, err)
	}
	return &compiledRows{fullRows: rows.(fullRows), conn: c, query: query, statement: statement}, nil
}

// Close ends the statements first, or SQLite would keep the file open for them.
func (c compiledConn) Close() (err error) {
	for _, statement := range c.idle {
		err = errors.Join(err, statement.Close())
	}
	clear(c.idle)
	return errors.Join(err, c.fullConn.Close())
}

// fullRows is what the SQLite driver's rows offer to database/sql.
type fullRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
}

type compiledRows struct {
	fullRows
	conn      compiledConn
	query     string
	statement compiled
}

func (r *compiledRows) Close() error {
	return r.conn.giveBack(r.query, r.statement, r.fullRows.Close())
}
