package pqconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
)

const (
	connectTimeout = 10 * time.Second
	// silenceGrace is how long the server has to answer once a statement's context has ended.
	silenceGrace = time.Second
)

// postgresConnector makes connections that a context can free from a silent server. lib/pq
// itself only asks the server to cancel, and goes on reading for ever.
type postgresConnector struct {
	cfg     pq.Config
	opts    PoolOptions
	cuts    *atomic.Int64
	cancels *cancelRequests
	redials *redials
	census  *census
}

func (postgresConnector) Driver() driver.Driver { return &pq.Driver{} }

// Close is called by the pool's own.
func (c postgresConnector) Close() error {
	c.cancels.close()
	return nil
}

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	return c.redials.connect(ctx, c.dial)
}

func (c postgresConnector) dial(ctx context.Context) (driver.Conn, error) {
	connector, err := pq.NewConnectorConfig(c.cfg.Clone())
	if err != nil {
		return nil, err
	}
	line := &line{cuts: c.cuts, cutsAtDial: c.cuts.Load(), cancels: c.cancels}
	connector.Dialer(line)
	stop := context.AfterFunc(ctx, line.cutIfSilent)
	conn, err := connector.Connect(ctx)
	stop()
	if err != nil {
		return nil, err
	}
	line.established.Store(true)
	ready := &postgresConn{pqConn: conn.(pqConn), beforeBegin: c.opts.BeforeBegin, line: line, census: c.census}
	pq.SetNoticeHandler(conn, ready.hear)
	if err := c.setUp(ctx, ready); err != nil {
		_ = ready.Close()
		return nil, err
	}
	return ready, nil
}

// setUp belongs to the dial: a pooler logs clients in while its server is down, and turns them
// away at the first statement.
func (c postgresConnector) setUp(ctx context.Context, conn *postgresConn) error {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.ConnectTimeout)
	defer cancel()
	rows, err := conn.pqConn.QueryContext(ctx, TakesWrites+", extract(epoch FROM pg_postmaster_start_time())::text, pg_backend_pid()", nil)
	if err != nil {
		return err
	}
	row := make([]driver.Value, 3)
	if err := errors.Join(rows.Next(row), rows.Close()); err != nil {
		return err
	}
	c.census.add(conn.line, fmt.Sprintf("%s", row[1]), row[0] == true)
	if !ownsSession(conn.pqConn, row[2]) {
		return nil
	}
	conn.prepared = map[string]preparedStatement{}
	if c.opts.Session != "" {
		_, err = conn.ExecContext(ctx, c.opts.Session, nil)
	}
	return err
}
