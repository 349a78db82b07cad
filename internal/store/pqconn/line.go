package pqconn

import (
	"context"
	"net"
	"sync/atomic"
	"time"
)

// line dials for one connection, since lib/pq gives no other way to its socket.
// Once that is established, lib/pq dials only to cancel a statement.
type line struct {
	socket      atomic.Pointer[socket]
	address     atomic.Pointer[string] // the socket's
	established atomic.Bool
	cancelled   atomic.Bool   // or cut
	cuts        *atomic.Int64 // in the whole pool
	cutsAtDial  int64
	cancels     *cancelRequests
	pooled      bool // it ends at a pooler
}

// peer is the address at the socket's other end.
func (l *line) peer() string { return l.socket.Load().RemoteAddr().String() }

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
	l.address.Store(&address)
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
