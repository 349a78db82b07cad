package broker

import (
	"bytes"
	"context"
	"net"
	"time"
)

// maxQueued bounds the replies that wait on one connection.
const maxQueued = 16

// A conn is kfake's end of a client's connection. Requests and replies pass through it whole.
type conn struct {
	net.Conn
	closed   <-chan struct{}
	cancel   context.CancelFunc
	requests chan []byte
	replies  chan reply
	unread   []byte
	joins    joinWatch
	shutdown <-chan struct{} // the broker's
}

type reply struct {
	bytes []byte
	made  time.Time
}

func newConn(socket net.Conn, shutdown <-chan struct{}) (context.Context, *conn) {
	ctx, cancel := context.WithCancel(context.Background())
	return ctx, &conn{
		Conn:     socket,
		closed:   ctx.Done(),
		cancel:   cancel,
		requests: make(chan []byte),
		replies:  make(chan reply, maxQueued),
		shutdown: shutdown,
	}
}

// receive shows each request to inspect, then hands it to Read.
func (c *conn) receive(inspect func(request []byte)) {
	defer c.Close()
	for {
		request, err := readRequest(c.Conn)
		if err != nil {
			return
		}
		inspect(request)
		select {
		case c.requests <- request:
		case <-c.closed:
			return
		}
	}
}

// send delivers what Write queued, as the link allows.
func (c *conn) send(ctx context.Context, link *link) {
	defer c.Close()
	for {
		select {
		case reply := <-c.replies:
			link.hold(ctx, reply.made)
			if _, err := c.Conn.Write(reply.bytes); err != nil {
				return
			}
		case <-c.closed:
			return
		}
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		select {
		case c.unread = <-c.requests:
			c.joins.noteRequest(c.unread)
		case <-c.closed:
			c.joins.await(c.shutdown)
			return 0, net.ErrClosed
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *conn) Write(p []byte) (int, error) {
	c.joins.noteReply(p)
	select {
	case c.replies <- reply{bytes: bytes.Clone(p), made: time.Now()}:
		return len(p), nil
	case <-c.closed:
		return 0, net.ErrClosed
	}
}

// Close closes the socket first, so that a reply released by the cancellation cannot leave.
func (c *conn) Close() error {
	defer c.cancel()
	return c.Conn.Close()
}
