package store

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/store/pqconn"
	"github.com/millrace/millrace/internal/wait"
)

const (
	// spareFrom is the smallest pool that can do without a connection: a transaction needs one, and its reads another.
	spareFrom = 3
	// The spare connection is checked this often, and has this long to answer.
	spareCheck, sparePatience = 2 * time.Second, 10 * time.Second
	// spareRetry is how soon a statement that waits for the spare looks at the pool again.
	spareRetry = 20 * time.Millisecond
)

// spare holds one connection of an adopted pool, while nothing uses it. Users' reads can take all the
// others, and Millrace cannot dial one for its heartbeats and its forwarder. It is nil for other pools.
type spare struct {
	idle chan *sql.Conn
	turn chan struct{} // filled by the one caller of KeepSpare who keeps it
	kept atomic.Bool
}

func newSpare() *spare { return &spare{idle: make(chan *sql.Conn, 1), turn: make(chan struct{}, 1)} }

// lend returns pool, or the spare connection if pool is full. The caller calls done afterwards.
// While none is kept, a statement must join the pool's queue, or others would take each connection that comes free.
func (s *spare) lend(ctx context.Context, pool *sql.DB) (on executor, done func()) {
	for s != nil && s.kept.Load() && ctx.Err() == nil && isFull(pool) {
		select {
		case conn := <-s.idle:
			return conn, func() { s.idle <- conn }
		case <-time.After(spareRetry):
		}
	}
	return pool, func() {}
}

func isFull(pool *sql.DB) bool {
	stats := pool.Stats()
	return stats.MaxOpenConnections > 0 && stats.InUse >= stats.MaxOpenConnections
}

// KeepSpare sets a connection of an adopted pool aside for Millrace's own statements, until ctx ends.
// Callers take turns, so that it is one connection however many they are.
func (s *Store) KeepSpare(ctx context.Context) {
	if s.spare == nil {
		return
	}
	select {
	case s.spare.turn <- struct{}{}:
		defer func() { <-s.spare.turn }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		conn, err := s.db.Conn(ctx)
		if err != nil { // the loops that need the database report it
			wait.Sleep(ctx, spareCheck)
			continue
		}
		s.spare.kept.Store(true)
		for sound := true; sound; sound = ctx.Err() == nil && takesWrites(ctx, conn) {
			s.spare.idle <- conn
			wait.Sleep(ctx, spareCheck)
			<-s.spare.idle
		}
		s.spare.kept.Store(false)
		_ = conn.Close() // it may have failed already
	}
}

func takesWrites(ctx context.Context, conn *sql.Conn) (writable bool) {
	ctx, cancel := context.WithTimeout(ctx, sparePatience)
	defer cancel()
	return conn.QueryRowContext(ctx, pqconn.TakesWrites).Scan(&writable) == nil && writable
}
