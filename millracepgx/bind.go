package millracepgx

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"

	"github.com/jackc/pgx/v5"
)

// foreignTx runs Millrace's statements, which are written for database/sql, in a user's pgx.Tx. Each has
// a *sql.DB of its own, which is cheap, since nothing would tell a longer-lived one of the transaction's end.
type foreignTx struct{ pgx.Tx }

func (f foreignTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	db := sql.OpenDB(foreignConn{tx: f.Tx})
	defer db.Close()
	return db.ExecContext(ctx, query, args...)
}

func (f foreignTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	db := sql.OpenDB(foreignConn{tx: f.Tx})
	defer db.Close()
	return db.QueryContext(ctx, query, args...)
}

func (f foreignTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	db := sql.OpenDB(foreignConn{tx: f.Tx})
	defer db.Close()
	return db.QueryRowContext(ctx, query, args...)
}

func (foreignTx) PrepareContext(context.Context, string) (*sql.Stmt, error) { return nil, errUsePgxTx }

func (f foreignTx) Rollback() error {
	if f.Tx == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), rollbackPatience)
	defer cancel()
	return f.Tx.Rollback(ctx)
}

// HangUp implements store.Session. The commit is the user's, so nothing calls it.
func (foreignTx) HangUp() {}

// Discard implements store.Session. The connection is the user's, so nothing calls it.
func (foreignTx) Discard() {}

// foreignConn is its own connector.
type foreignConn struct{ tx pgx.Tx }

func (c foreignConn) Connect(context.Context) (driver.Conn, error) {
	if c.tx == nil {
		return nil, errNilTx
	}
	return c, nil
}

func (foreignConn) Driver() driver.Driver               { return nil }
func (foreignConn) Prepare(string) (driver.Stmt, error) { return nil, errUsePgxTx }
func (foreignConn) Begin() (driver.Tx, error)           { return nil, errUsePgxTx }
func (foreignConn) Close() error                        { return nil }

func (c foreignConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	tag, err := c.tx.Exec(ctx, query, valuesOf(args)...)
	return driver.RowsAffected(tag.RowsAffected()), err
}

// QueryContext reads all the rows at once, so that nothing touches the user's transaction from another goroutine.
func (c foreignConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	found, err := c.tx.Query(ctx, query, valuesOf(args)...)
	if err != nil {
		return nil, err
	}
	read := &readRows{columns: make([]string, len(found.FieldDescriptions()))}
	read.left, err = pgx.CollectRows(found, pgx.CollectableRow.Values)
	return read, err
}

func valuesOf(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return values
}

type readRows struct {
	columns []string
	left    [][]any
}

func (r *readRows) Columns() []string { return r.columns }

func (*readRows) Close() error { return nil }

func (r *readRows) Next(into []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	for i, value := range r.left[0] {
		into[i] = value
	}
	r.left = r.left[1:]
	return nil
}
