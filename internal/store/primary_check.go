package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/store/pqconn"
)

const (
	// sweepGap is the least time between two sweeps of one pool, and the longest that one takes.
	sweepGap = time.Second

	// endSession reaches a session in any driver's pool, and behind a pooler.
	endSession = "SELECT pg_terminate_backend(pg_backend_pid())"
)

// ErrNoPrimary marks a database that answers, but cannot commit.
var ErrNoPrimary = errors.New("the database cannot commit")

// CheckPrimary fails unless a commit succeeds now, as durably as the server promises. It changes nothing.
func (s *Store) CheckPrimary(ctx context.Context) error {
	_, err := Exec(ctx, s, queries.Named("write_nothing"))
	switch err = s.dialect.trust(ctx, err); {
	case err == nil:
		return nil
	case s.dialect.classify(err) == faultReadOnly:
		return fmt.Errorf("%w: its address leads to a standby, or it is read-only: %w", ErrNoPrimary, err)
	case ctx.Err() != nil, errors.Is(err, pqconn.ErrUnreplicated):
		return fmt.Errorf("%w in time, as when its synchronous standby is down: %w", ErrNoPrimary, err)
	}
	return err
}

// sweeps rid pools of sessions on a server that takes no writes. Such a session goes on answering
// reads after the address has moved back to the primary, so no driver ever drops it.
type sweeps struct {
	mu   sync.Mutex
	last map[*sql.DB]sweep
}

type sweep struct {
	ended time.Time
	found bool
}

// sweep follows a refused write. It reports whether that was the server's doing, and not the statement's.
func (s *Store) sweep(ctx context.Context, pool *sql.DB) (readOnly bool) {
	s.sweeps.mu.Lock()
	defer s.sweeps.mu.Unlock()
	if last := s.sweeps.last[pool]; time.Since(last.ended) < sweepGap {
		return last.found
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sweepGap)
	defer cancel()
	// Each is held, so that the pool gives another. One that wraps a driver's own pool shows none as idle.
	for idle, seen, bad := pool.Stats().Idle, 0, true; seen < idle || (bad && seen < s.cfg.MaxConnections); seen++ {
		conn, err := pool.Conn(ctx)
		if err != nil {
			break
		}
		defer conn.Close()
		bad = endIfReadOnly(ctx, conn)
		readOnly = readOnly || bad
	}
	s.sweeps.last[pool] = sweep{ended: time.Now(), found: readOnly}
	return readOnly
}

func endIfReadOnly(ctx context.Context, conn *sql.Conn) (ended bool) {
	var writable bool
	if err := conn.QueryRowContext(ctx, pqconn.TakesWrites).Scan(&writable); err != nil || writable {
		return false
	}
	_, _ = conn.ExecContext(ctx, endSession) // its success is an error
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	return true
}
