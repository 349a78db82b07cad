package pqconn

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

const (
	connectTimeout = 10 * time.Second
	// silenceGrace is how long the server has to answer once a statement's context has ended.
	silenceGrace = time.Second
)

// poolConnector makes connections that a context can free from a silent server. lib/pq
// itself only asks the server to cancel, and goes on reading for ever.
type poolConnector struct {
	cfg     pq.Config
	opts    PoolOptions
	cuts    *atomic.Int64
	cancels *cancelRequests
	redials *redials
	server  *Server
}

func (poolConnector) Driver() driver.Driver { return &pq.Driver{} }

// Close is called by the pool's own.
func (c poolConnector) Close() error {
	c.cancels.close()
	return nil
}

func (c poolConnector) Connect(ctx context.Context) (driver.Conn, error) {
	return c.redials.connect(ctx, c.dial)
}

func (c poolConnector) dial(ctx context.Context) (driver.Conn, error) {
	password, err := c.server.password.ask(ctx)
	if err != nil {
		return nil, err
	}
	cfg := c.cfg.Clone()
	cfg.Password = cmp.Or(password, cfg.Password)
	if last := c.server.lastHost.Load(); last != nil {
		startAt(&cfg, *last)
	}
	connector, err := pq.NewConnectorConfig(cfg)
	if err != nil {
		return nil, err
	}
	line := &line{cuts: c.cuts, cutsAtDial: c.cuts.Load(), cancels: c.cancels}
	connector.Dialer(line)
	stop := context.AfterFunc(ctx, line.cutIfSilent)
	conn, err := connector.Connect(ctx)
	stop()
	if err != nil {
		return nil, c.explain(err)
	}
	line.established.Store(true)
	c.server.lastHost.Store(line.address.Load())
	full, err := offering[pqConn](conn)
	if err != nil {
		return nil, err
	}
	ready := &connection{pqConn: full, beforeBegin: c.opts.BeforeBegin, line: line, server: c.server}
	pq.SetNoticeHandler(conn, ready.hear)
	if err := c.setUp(ctx, ready); err != nil {
		_ = ready.Close()
		return nil, err
	}
	return ready, nil
}

// explain adds what lib/pq's error for a failed login leaves out.
func (c poolConnector) explain(err error) error {
	switch {
	case pq.As(err, pqerror.UndefinedObject) != nil:
		return fmt.Errorf("%w: a parameter of database.url that the driver does not know goes to the server as a setting: "+
			"correct or remove it", err)
	case pq.As(err, pqerror.InvalidPassword) != nil && c.server.password.Get != nil: // it may be half way through a rotation
		return fmt.Errorf("%w: the password from %s was refused: %w", ErrNoConnection, c.server.password.Source, err)
	case len(c.cfg.Multi) > 0:
		return fmt.Errorf("%w: %w", ErrNoConnection, adviseOnTLS(err))
	}
	return adviseOnTLS(err)
}

// setUp belongs to the dial: a pooler logs clients in while its server is down, and turns them
// away at the first statement.
func (c poolConnector) setUp(ctx context.Context, conn *connection) error {
	if !c.server.pooled.Load() { // a paused pooler holds this statement like any other
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.cfg.ConnectTimeout)
		defer cancel()
	}
	rows, err := conn.pqConn.QueryContext(ctx, TakesWrites+", extract(epoch FROM pg_postmaster_start_time())::text, pg_backend_pid()", nil)
	if err != nil {
		return err
	}
	row := make([]driver.Value, 3)
	if err := errors.Join(rows.Next(row), rows.Close()); err != nil {
		return err
	}
	pooled := !c.server.ownsSession(conn.pqConn, row[2])
	c.server.pooled.Store(pooled)
	c.server.open.add(conn.line, fmt.Sprintf("%s", row[1]), row[0] == true, pooled)
	if pooled || c.opts.Unprepared {
		return nil
	}
	conn.prepared = map[string]preparedStatement{}
	if c.opts.Session != "" {
		_, err = conn.ExecContext(ctx, c.opts.Session, nil)
	}
	return err
}
