package netfault

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// A link is a client's connection and the one made for it to the target.
type link struct {
	proxy     *Proxy
	client    *net.TCPConn
	ctx       context.Context
	end       context.CancelFunc
	abandoned atomic.Bool
	gapped    atomic.Bool // a reply was dropped, so no later one may pass
}

func newLink(ctx context.Context, proxy *Proxy, client *net.TCPConn) *link {
	ctx, end := context.WithCancel(ctx)
	return &link{proxy: proxy, client: client, ctx: ctx, end: end}
}

func (l *link) run(target string) {
	defer l.end()
	server, err := new(net.Dialer).DialContext(l.ctx, "tcp", target)
	if err != nil {
		l.reset()
		return
	}
	protocol := l.proxy.newProtocol()
	var pumps sync.WaitGroup
	pumps.Go(func() {
		defer l.end()
		l.pump(l.client, server, protocol.NextRequest, func([]byte) bool { return true })
	})
	pumps.Go(func() {
		l.pump(server, l.client, protocol.NextReply, func(reply []byte) bool { return l.proxy.admitsReply(l, reply) })
		if !l.abandoned.Load() {
			l.end()
		}
	})
	<-l.ctx.Done()
	_, _ = l.client.Close(), server.Close() // The pumps' reads report it.
	pumps.Wait()
}

func (l *link) pump(from io.Reader, to io.Writer, next func(io.Reader) ([]byte, error), admits func([]byte) bool) {
	for {
		message, err := next(from)
		l.proxy.awaitSound(l.ctx) // Silence hides a peer's closing too.
		if err != nil || l.ctx.Err() != nil {
			return
		}
		if l.abandoned.Load() {
			l.proxy.count(func(c *Counts) { c.Silenced++ })
		} else if admits(message) {
			if _, err := to.Write(message); err != nil {
				return
			}
		}
	}
}

// reset sends the client an RST.
func (l *link) reset() {
	_, _ = l.client.SetLinger(0), l.client.Close() // It may have ended by itself.
	l.end()
}
