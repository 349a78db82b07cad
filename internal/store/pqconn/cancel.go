package pqconn

import (
	"context"
	"net"
	"sync"
	"time"
)

// cancelRequests are the connections on which lib/pq cancels a pool's statements. It does not
// wait for them, and an old PgBouncer crashes when a client exits in the middle of one.
type cancelRequests struct {
	open   sync.RWMutex // read-locked by each request
	closed bool
}

func (c *cancelRequests) dial(ctx context.Context, network, address string) (net.Conn, error) {
	c.open.RLock()
	done := sync.OnceFunc(c.open.RUnlock)
	if c.closed {
		done()
		return nil, net.ErrClosed
	}
	conn, err := (&net.Dialer{Timeout: silenceGrace}).DialContext(ctx, network, address)
	if err != nil {
		done()
		return nil, err
	}
	request := cancelRequest{Conn: conn, done: done}
	// A silent server must hold up neither a shutdown nor a prepared statement, which waits for this.
	time.AfterFunc(silenceGrace, func() { _ = request.Close() })
	return request, nil
}

// close waits for the requests that are open, and allows no more.
func (c *cancelRequests) close() {
	c.open.Lock()
	defer c.open.Unlock()
	c.closed = true
}

type cancelRequest struct {
	net.Conn
	done func()
}

func (r cancelRequest) Close() error {
	defer r.done()
	return r.Conn.Close()
}
