package pqconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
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

// line dials for one connection. Once that is established, lib/pq dials only to cancel a statement.
type line struct {
	socket      atomic.Pointer[socket]
	established atomic.Bool
	cancelled   atomic.Bool   // or cut
	cuts        *atomic.Int64 // in the whole pool
	cutsAtDial  int64
	cancels     *cancelRequests
}

func (l *line) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if l.established.Load() {
		l.cancelled.Store(true)
		l.cutIfSilent()
		return l.cancels.dial(ctx, network, address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l.socket.Store(&socket{Conn: conn})
	return l.socket.Load(), nil
}

func (l *line) Dial(network, address string) (net.Conn, error) {
	return l.DialTimeout(network, address, connectTimeout)
}

func (l *line) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return l.DialContext(ctx, network, address)
}

// cut ends the connection without a word to the server, and fails the call that waits on it.
func (l *line) cut() {
	l.cancelled.Store(true)
	_ = l.socket.Load().Close() // it may be closed already
}

// cutIfSilent closes the socket if it spends all the grace in one read or write.
func (l *line) cutIfSilent() {
	s := l.socket.Load()
	if s == nil {
		return
	}
	time.AfterFunc(silenceGrace/10, func() { // lets a call that was just starting reach its read
		before := s.steps.Load()
		time.AfterFunc(silenceGrace, func() {
			if s.waiting.Load() > 0 && s.steps.Load() == before {
				l.cuts.Add(1)
				_ = s.Close() // the blocked call reports it
			}
		})
	})
}

// socket tells whether a connection is making progress.
type socket struct {
	net.Conn
	waiting, steps atomic.Int64
}

func (s *socket) Read(data []byte) (int, error)  { return s.step(s.Conn.Read, data) }
func (s *socket) Write(data []byte) (int, error) { return s.step(s.Conn.Write, data) }

func (s *socket) step(move func([]byte) (int, error), data []byte) (int, error) {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	defer s.steps.Add(1)
	return move(data)
}
