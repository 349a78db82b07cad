package millracepgx

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/millrace/millrace/internal/store"
)

// lentPool implements store.LentPool.
type lentPool struct{ *pgxpool.Pool }

func (p lentPool) Size() (int, error) {
	if p.Pool == nil {
		return 0, errors.New("WithPool was given nil")
	}
	size := int(p.Config().MaxConns)
	if size < 2 {
		return 0, errors.New("WithPool needs a pool of at least 2 connections, or a run's transaction would keep it from renewing its lease")
	}
	return size, nil
}

func (p lentPool) Connectors() (users, own driver.Connector, err error) {
	reserved, err := withReserve(p.Pool)
	c := connector{Connector: reserved}
	// A plan that was made for empty tables would not serve a backlog, and the sessions' settings are not ours to change.
	switch cfg := p.Config().ConnConfig; {
	case cfg.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement && cfg.DescriptionCacheCapacity > 0:
		c.mode = pgx.QueryExecModeCacheDescribe
	case cfg.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol: // this suits a pooler as well, and lets the server infer types
		c.mode = pgx.QueryExecModeExec
	}
	return connector{Connector: stdlib.GetPoolConnector(p.Pool)}, c, err
}

// Listen takes a connection out of the pool, which has run the user's hooks on it, and makes another when it needs one.
func (p lentPool) Listen(ctx context.Context, channel string, ready func(), heard func(payload string)) error {
	pooled, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	listener := pooled.Hijack()
	defer func() { _ = listener.Close(ctx) }() // it closes the socket either way
	// A pooler makes up the process id that it gives at login.
	var session uint32
	if err := listener.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&session); err != nil {
		return err
	} else if session != listener.PgConn().PID() {
		return store.ErrPooled
	}
	if _, err := listener.Exec(ctx, "LISTEN "+pgx.Identifier{channel}.Sanitize()); err != nil {
		return err
	}
	for ready(); ; {
		notification, err := listener.WaitForNotification(ctx)
		if err != nil {
			return err
		} else if notification != nil { // it is nil if the pool has an OnNotification of its own
			heard(notification.Payload)
		}
	}
}

func (p lentPool) Login() (searchPath, options string) {
	parameters := p.Config().ConnConfig.RuntimeParams
	return parameters["search_path"], parameters["options"]
}

func (p lentPool) OnSearchPath(ctx context.Context, path string) (store.LentPool, func(), error) {
	if _, err := p.Size(); err != nil {
		return nil, nil, err
	}
	cfg := p.Config() // a copy
	if cfg.ConnConfig.RuntimeParams["search_path"] == path {
		return p, func() {}, nil
	}
	cfg.ConnConfig.RuntimeParams["search_path"] = path
	private, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, nil, err
	}
	return lentPool{private}, private.Close, nil
}

type connector struct {
	driver.Connector
	mode pgx.QueryExecMode // zero for the pool's own
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	pooled, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: pooled.(*stdlib.Conn), mode: c.mode}, nil
}

// Close is called by database/sql.
func (c connector) Close() error {
	if closer, ok := c.Connector.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// conn is a connection of the pool's, while database/sql has it.
type conn struct {
	*stdlib.Conn
	mode pgx.QueryExecMode // zero for the pool's own
	last *transaction      // nil if it has had none
}

func (c *conn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	tx := &transaction{conn: c.Conn.Conn(), socket: c.Conn.Conn().PgConn().Conn()}
	if err := store.Beginning(ctx, tx); err != nil {
		return nil, err
	}
	if _, err := c.Conn.BeginTx(ctx, opts); err != nil { // tx ends it
		return nil, c.explain(ctx, err)
	}
	c.last = tx
	// database/sql cannot roll back beside a statement that was given another context.
	tx.stopWatching = context.AfterFunc(ctx, func() { time.AfterFunc(rollbackPatience, tx.interrupt) })
	return tx, nil
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if c.Conn.Conn().PgConn().IsBusy() {
		return nil, errStillOpen
	}
	result, err := c.Conn.ExecContext(ctx, query, c.withMode(args))
	return result, c.explain(ctx, err)
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.Conn.Conn().PgConn().IsBusy() {
		return nil, errStillOpen
	}
	rows, err := c.Conn.QueryContext(ctx, query, c.withMode(args))
	return rows, c.explain(ctx, err)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	prepared, err := c.Conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return statement{prepared.(*stdlib.Stmt), c}, nil
}

type statement struct {
	*stdlib.Stmt
	conn *conn
}

// Close leaves alone a connection that was cut, on which a native call may still be under way.
func (s statement) Close() error {
	if tx := s.conn.last; tx != nil && tx.wasCut() {
		return nil
	}
	return s.Stmt.Close()
}

// withMode uses pgx's rule that options come before a query's arguments.
func (c *conn) withMode(args []driver.NamedValue) []driver.NamedValue {
	if c.mode == 0 || len(args) == 0 {
		return args
	}
	return append([]driver.NamedValue{{Value: c.mode}}, args...)
}

func (c *conn) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return markIfLost(c.Conn.Conn(), err)
}

// markIfLost tells the store of an outage, which not all of pgx's errors show.
func markIfLost(conn *pgx.Conn, err error) error {
	if err != nil && conn.IsClosed() {
		return fmt.Errorf("%w: %w", store.ErrConnectionLost, err)
	}
	return err
}

// IsValid keeps database/sql from using the connection again after a transaction, which may have cut it.
func (c *conn) IsValid() bool { return c.last == nil }

// Close gives the connection back to the pool.
func (c *conn) Close() error {
	if c.last == nil {
		return c.Conn.Close()
	}
	c.last.whenFree(func() { _ = c.Conn.Close() }) // releasing cannot fail
	return nil
}
