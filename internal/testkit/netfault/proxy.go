// Package netfault is a loopback TCP proxy that fails as a network does.
package netfault

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"
)

// A Proxy passes connections on to a target. Its methods are safe to call at once.
type Proxy struct {
	listener    *net.TCPListener
	newProtocol func() Protocol
	stop        context.CancelFunc
	workers     sync.WaitGroup

	mu            sync.Mutex
	target        string
	links         map[*link]struct{}
	counts        Counts
	silenceEnds   chan struct{} // nil unless silent
	dropping      bool
	commitsToLose int
}

// Start listens on a free port of 127.0.0.1. The target need not be up yet.
func Start(target string) (*Proxy, error) {
	return StartProtocol(target, func() Protocol { return new(chunks) })
}

// StartProtocol is Start with a Protocol for each connection.
func StartProtocol(target string, newProtocol func() Protocol) (*Proxy, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &Proxy{listener: listener, newProtocol: newProtocol, stop: stop, target: target, links: map[*link]struct{}{}}
	p.workers.Go(func() { p.accept(ctx) })
	return p, nil
}

// Addr is the host and port for clients.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Retarget sends later connections to another address. Open ones stay where they are.
func (p *Proxy) Retarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Close ends every connection, and returns once nothing of the proxy runs.
func (p *Proxy) Close() {
	p.stop()
	_ = p.listener.Close() // A second Close has nothing to do.
	p.workers.Wait()
}

func (p *Proxy) accept(ctx context.Context) {
	for {
		client, err := p.listener.AcceptTCP()
		if err != nil {
			return
		}
		p.workers.Go(func() { p.serve(ctx, client) })
	}
}

func (p *Proxy) serve(ctx context.Context, client *net.TCPConn) {
	l := newLink(ctx, p, client)
	p.mu.Lock()
	p.counts.Attempts++
	p.links[l] = struct{}{}
	target := p.target
	p.mu.Unlock()

	l.run(target)

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

func (p *Proxy) openLinks() []*link {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.links))
}
