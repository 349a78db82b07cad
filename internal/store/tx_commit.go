package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store/pqconn"
	"github.com/millrace/millrace/internal/wait"
)

// commitGrace is how long a commit may go on after its caller has given up. Most end within it,
// and a known outcome is worth that wait.
const commitGrace = 250 * time.Millisecond

// opening is a transaction that its caller's context can roll back, but whose commit it cannot
// cancel. PostgreSQL takes a cancel as leave to stop waiting for the standby, and reports success.
type opening struct {
	*sql.Tx
	detach  func() bool    // from the caller's context; false if that has ended the transaction
	control pqconn.Control // has no HangUp for an adopted pool
	session Session
	conn    *sql.Conn // nil on SQLite, on a lent pool, and once the commit has taken it
	// discard closes the connection after the commit. A rollback undoes settings by itself, and
	// a reset would also undo those that the pool's owner makes when it connects.
	discard bool
}

// start begins o on a connection that it can discard.
func (o *opening) start(ctx context.Context, db *sql.DB, opts *sql.TxOptions) (err error) {
	// As db.BeginTx does, it passes over connections that have died in the pool, and tries a new one.
	for failures, limit := 0, 1; failures < limit; failures++ {
		if o.conn, err = db.Conn(ctx); err != nil {
			return err
		} else if o.Tx, err = o.conn.BeginTx(ctx, opts); err == nil {
			return nil
		}
		_ = o.conn.Close() // a bad one is closed already
		if !errors.Is(err, driver.ErrBadConn) {
			return err
		}
		if failures == 0 {
			limit = db.Stats().OpenConnections + 3
		}
	}
	return err
}

// release gives back the connection of a transaction that was not committed.
func (o *opening) release(ctx context.Context) {
	if o.conn != nil && ctx.Err() != nil {
		go func() { _ = o.conn.Close() }() // it waits for the rollback, which a silent server can hold up
	} else if o.conn != nil {
		_ = o.conn.Close()
	}
}

// committer returns the function that commits o and gives back its connection. It may outlive its caller.
func (o *opening) committer() func() error {
	conn := o.conn
	if o.conn = nil; o.discard && o.session != nil {
		o.session.Discard()
	}
	return func() error {
		err := o.Commit()
		if conn != nil {
			if o.discard && !errors.Is(err, sql.ErrTxDone) {
				_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // which makes the pool drop it
			}
			_ = conn.Close()
		}
		return err
	}
}

func (s *Store) begin(ctx context.Context, isolation sql.IsolationLevel) (*opening, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	o := &opening{control: pqconn.Control{Ends: ctx.Done()}}
	own := ForbidTransactions(context.WithoutCancel(ctx), nil)
	if s.lent != nil {
		own = context.WithValue(own, sessionKey{}, o)
	} else {
		own = pqconn.WithControl(own, &o.control)
	}
	own, rollBack := context.WithCancel(own)
	o.detach = context.AfterFunc(ctx, rollBack)
	var err error
	if opts := (&sql.TxOptions{Isolation: isolation}); s.lent == nil && s.HasFunctions() {
		err = o.start(own, s.users, opts)
	} else {
		o.Tx, err = s.users.BeginTx(own, opts)
	}
	if err != nil {
		o.detach()
		return nil, fmt.Errorf("begin: %w", errors.Join(ctx.Err(), err))
	}
	return o, nil
}

// commit returns nil only for a commit that is as durable as the server promises.
func (s *Store) commit(ctx context.Context, o *opening) error {
	if !o.detach() {
		return context.Cause(ctx)
	}
	switch err := s.dialect.awaitCommit(ctx, o); {
	case err == nil:
		return nil
	case s.dialect.classify(err).mayBeTheServers(), mayFollowACommit(err), ctx.Err() != nil:
		return fmt.Errorf("%w: %w", ErrCommitUnknown, unavailable(ctx, errors.Join(ctx.Err(), err)))
	default:
		return fmt.Errorf("commit: %w", err)
	}
}

// mayFollowACommit reports whether err, though it reads as the server's refusal, may be that of a pooler
// that had passed COMMIT on. A real refusal leaves the session open, and is no internal error.
func mayFollowACommit(err error) bool {
	var server interface {
		error
		SQLState() string
	}
	// Only its text gives the severity of pgx's error without importing pgx.
	return errors.Is(err, ErrConnectionLost) || errors.As(err, &server) &&
		(strings.HasPrefix(server.SQLState(), "XX") || strings.HasPrefix(server.Error(), "FATAL"))
}

func (postgres) awaitCommit(ctx context.Context, o *opening) error {
	commit := o.committer()
	if o.control.HangUp != nil {
		defer wait.AfterGrace(ctx, commitGrace, o.control.HangUp)()
		return commit()
	}
	patience, done := wait.Outlive(ctx, commitGrace)
	defer done()
	// Another's pool gives no way to its socket, so the commit is left to end by itself.
	answer := make(chan error, 1)
	go func() { answer <- commit() }()
	select {
	case err := <-answer:
		return err
	case <-patience.Done():
		return errors.New("the commit got no answer in time")
	}
}

// involveStandby makes the commit of a transaction that has only read wait for the synchronous
// standby too. It may be a retry that found its row, which only the primary has so far.
func (tx *Tx) involveStandby(ctx context.Context) error {
	if tx.progress.Load() == hasWritten {
		return nil
	}
	// If it cannot be asked, as beside open rows or after a failed statement, the commit has the last word.
	if skips, _, _ := First(ctx, tx, queries.Named("skips_standby"), Single[bool]); !skips {
		return nil
	}
	_, err := Exec(ctx, tx, queries.Named("await_standby"))
	return err
}
