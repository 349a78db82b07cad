package broker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A link decides when replies reach the clients.
type link struct {
	delay             atomic.Int64 // a time.Duration
	silenced, delayed atomic.Int64

	mu          sync.Mutex
	silenceEnds chan struct{} // nil unless silent
}

func (l *link) silence(on bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case on && l.silenceEnds == nil:
		l.silenceEnds = make(chan struct{})
	case !on && l.silenceEnds != nil:
		close(l.silenceEnds)
		l.silenceEnds = nil
	}
}

// hold returns when a reply made at the given time may leave, or when ctx ends.
func (l *link) hold(ctx context.Context, made time.Time) {
	if delay := time.Duration(l.delay.Load()); delay > 0 {
		l.delayed.Add(1)
		select {
		case <-time.After(time.Until(made.Add(delay))):
		case <-ctx.Done():
		}
	}
	l.mu.Lock()
	silenceEnds := l.silenceEnds
	l.mu.Unlock()
	if silenceEnds != nil {
		l.silenced.Add(1)
		select {
		case <-silenceEnds:
		case <-ctx.Done():
		}
	}
}
