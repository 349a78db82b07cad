package pqconn

import (
	"context"
	"database/sql/driver"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/wait"
)

// redialGap is the least time between a pool's attempts to reach a server that refuses it.
const redialGap = 200 * time.Millisecond

// redials keeps a busy service from dialling a stopped server once for each of its requests.
// Neither lib/pq nor database/sql spaces its dials.
// Callers wait for the next attempt and share its failure, so none gets an answer older than its call.
type redials struct {
	turn    *semaphore.Weighted
	refusal atomic.Pointer[refusal] // nil while the server accepts connections
}

type refusal struct {
	dialled time.Time
	err     error
}

type dialFunc func(context.Context) (driver.Conn, error)

func newRedials() *redials { return &redials{turn: semaphore.NewWeighted(1)} }

func (r *redials) connect(ctx context.Context, dial dialFunc) (driver.Conn, error) {
	if r.refusal.Load() == nil {
		return r.attempt(ctx, dial)
	}
	called := time.Now()
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	last := r.refusal.Load()
	if last == nil {
		r.turn.Release(1)
		return r.attempt(ctx, dial)
	}
	release := sync.OnceFunc(func() { r.turn.Release(1) })
	defer release()
	if last.dialled.After(called) {
		return nil, last.err
	}
	wait.Sleep(ctx, redialGap-time.Since(last.dialled))
	defer time.AfterFunc(silenceGrace, func() { // a dial that hangs holds up nobody else
		r.refusal.CompareAndSwap(last, nil)
		release()
	}).Stop()
	return r.attempt(ctx, dial)
}

func (r *redials) attempt(ctx context.Context, dial dialFunc) (driver.Conn, error) {
	dialled := time.Now()
	conn, err := dial(ctx)
	switch {
	case err == nil, time.Since(dialled) > silenceGrace: // slow failures pace themselves, and must not queue
		r.refusal.Store(nil)
	case ctx.Err() == nil:
		r.refusal.Store(&refusal{dialled, err})
	}
	return conn, err
}
