package netfault

import (
	"bytes"
	"context"
)

// committed is the CommandComplete message by which PostgreSQL reports a commit.
const committed = "C\x00\x00\x00\x0bCOMMIT\x00"

// Counts tell what a proxy has seen since Start, so that a test can show that a fault fired.
type Counts struct {
	Attempts    int // connections that clients made, whether or not the target was up
	Open        int // connections open now
	Silenced    int // messages held by Silence or swallowed after Abandon
	Resets      int // connections ended by Reset
	Dropped     int // replies dropped by DropReplies
	LostCommits int // replies lost by LoseCommitReplies
}

// Counts returns the counts so far.
func (p *Proxy) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts
	counts.Open = len(p.links)
	return counts
}

// Silence holds everything back, both ways, while it is on. Connections stay open and new
// ones are accepted. What was held arrives afterwards, as when a partition heals.
func (p *Proxy) Silence(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case on && p.silenceEnds == nil:
		p.silenceEnds = make(chan struct{})
	case !on && p.silenceEnds != nil:
		close(p.silenceEnds)
		p.silenceEnds = nil
	}
}

// Abandon leaves the open connections mute until their clients close them, as a firewall
// that has forgotten them does. New connections work.
func (p *Proxy) Abandon() {
	for _, l := range p.openLinks() {
		l.abandoned.Store(true)
	}
}

// Reset breaks every open connection. New connections work.
func (p *Proxy) Reset() {
	for _, l := range p.openLinks() {
		p.count(func(c *Counts) { c.Resets++ })
		l.reset()
	}
}

// DropReplies lets requests take effect and drops their replies, while it is on.
// Turning it off breaks the connections that lost one.
func (p *Proxy) DropReplies(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropping = on
	for l := range p.links {
		if !on && l.gapped.Load() {
			l.reset()
		}
	}
}

// LoseCommitReplies breaks the next n connections on which PostgreSQL answers a COMMIT with
// success, before the client has that answer. Zero ends it. It cannot see through TLS.
func (p *Proxy) LoseCommitReplies(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commitsToLose = n
}

func (p *Proxy) admitsReply(l *link, reply []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.dropping:
		p.counts.Dropped++
		l.gapped.Store(true)
		return false
	case p.commitsToLose > 0 && bytes.Contains(reply, []byte(committed)):
		p.commitsToLose--
		p.counts.LostCommits++
		l.reset()
		return false
	default:
		return true
	}
}

func (p *Proxy) awaitSound(ctx context.Context) {
	p.mu.Lock()
	silenceEnds := p.silenceEnds
	p.mu.Unlock()
	if silenceEnds == nil || ctx.Err() != nil {
		return
	}
	p.count(func(c *Counts) { c.Silenced++ })
	select {
	case <-silenceEnds:
	case <-ctx.Done():
	}
}

func (p *Proxy) count(add func(*Counts)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	add(&p.counts)
}
