package store

import (
	"context"
	"database/sql"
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
type spare chan *sql.Conn

// lend returns pool, or the spare connection if pool is full. The caller calls done afterwards.
func (s spare) lend(ctx context.Context, pool *sql.DB) (on executor, done func()) {
	for s != nil && ctx.Err() == nil && isFull(pool) {
		select {
		case conn := <-s:
			return conn, func() { s <- conn }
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
func (s *Store) KeepSpare(ctx context.Context) {
	for s.spare != nil && ctx.Err() == nil {
		conn, err := s.db.Conn(ctx)
		if err != nil { // the loops that need the database report it
			wait.Sleep(ctx, spareCheck)
			continue
		}
		for sound := true; sound; sound = ctx.Err() == nil && takesWrites(ctx, conn) {
			s.spare <- conn
			wait.Sleep(ctx, spareCheck)
			<-s.spare
		}
		_ = conn.Close() // it may have failed already
	}
}

func takesWrites(ctx context.Context, conn *sql.Conn) (writable bool) {
	ctx, cancel := context.WithTimeout(ctx, sparePatience)
	defer cancel()
	return conn.QueryRowContext(ctx, pqconn.TakesWrites).Scan(&writable) == nil && writable
}
