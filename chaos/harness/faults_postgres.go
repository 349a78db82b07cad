package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/lib/pq"
)

const (
	lostCommits        = 30
	tooManyConnections = "53300"

	terminateBackends = `SELECT count(*) FILTER (WHERE pg_terminate_backend(pid)) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND application_name <> 'harness'`
)

func postgresFaults() []fault {
	return []fault{
		{name: "postgres-crash", lane: databaseLane, needs: postgres, length: 5 * time.Second, inject: crashPostgres},
		{name: "postgres-backends-terminated", lane: databaseLane, needs: postgres, length: time.Second, inject: terminateSessions},
		{name: "postgres-commit-reply-lost", lane: databaseLane, needs: postgres, length: time.Second, inject: loseCommitReplies},
		{name: "postgres-connections-exhausted", lane: databaseLane, needs: postgres, length: 4 * time.Second, inject: exhaustConnections},
		// It is alone because the pause waits for every open transaction, which a frozen process would hold.
		{name: "postgres-restart-behind-pause", lane: databaseLane, needs: pgBouncer, length: 5 * time.Second, alone: true, inject: restartBehindPause},
	}
}

func (s *strike) crashPrimary(ctx context.Context) error {
	if err := s.db.primary.Crash(); err != nil {
		return err
	}
	s.outage(ctx, s.db.proxy)
	if s.db.PingContext(ctx) == nil {
		return errors.New("PostgreSQL still answers")
	}
	return nil
}

// awaitCommit returns once a write commits, which may need the standby to have reconnected, and
// PgBouncer to try the server again.
func (d *database) awaitCommit(ctx context.Context) error {
	return await(ctx, "PostgreSQL to commit", func() error {
		_, err := cmp.Or(d.pooler, d.DB).ExecContext(ctx, "SELECT pg_logical_emit_message(true, 'chaos', '')")
		return err
	})
}

func crashPostgres(ctx context.Context, s *strike) (string, error) {
	if err := errors.Join(s.crashPrimary(ctx), s.db.primary.Restart()); err != nil {
		return "", err
	}
	return "stopped with no checkpoint, and recovered from its log", s.db.awaitCommit(ctx)
}

// restartBehindPause is planned maintenance: PgBouncer holds its clients while PostgreSQL restarts.
func restartBehindPause(ctx context.Context, s *strike) (string, error) {
	if err := s.db.bouncer.Operate(ctx, "PAUSE"); err != nil {
		return "", err
	}
	stopErr := s.db.primary.Stop()
	hold(ctx, freezeTime)
	if err := errors.Join(stopErr, s.db.primary.Restart(), s.db.bouncer.Operate(ctx, "RESUME")); err != nil {
		return "", err
	}
	return "restarted while PgBouncer held its clients for longer than a lease", s.db.awaitCommit(ctx)
}

func terminateSessions(ctx context.Context, s *strike) (string, error) {
	var ended int64
	err := await(ctx, "a backend to terminate", func() (err error) {
		ended, err = s.db.count(ctx, terminateBackends)
		return errors.Join(err, expect(ended > 0))
	})
	return fmt.Sprint(ended, " backends terminated"), err
}

func loseCommitReplies(ctx context.Context, s *strike) (string, error) {
	before := s.db.proxy.Counts().LostCommits
	s.db.proxy.LoseCommitReplies(lostCommits)
	err := await(ctx, "the replies to be lost", func() error { return expect(s.db.proxy.Counts().LostCommits >= before+lostCommits) })
	return fmt.Sprint(lostCommits, " commits succeeded unheard"), err
}

// exhaustConnections takes every free slot, ends the processes' sessions, and takes those slots too.
func exhaustConnections(ctx context.Context, s *strike) (_ string, err error) {
	var held []*sql.Conn
	defer func() {
		for _, conn := range held {
			_ = conn.Close() // It only hands the connection back to the pool, which keeps two.
		}
		err = errors.Join(err, s.db.awaitCommit(ctx))
	}()
	takeAll := func() error {
		for {
			conn, err := s.db.Conn(ctx)
			if refusal := (*pq.Error)(nil); errors.As(err, &refusal) && refusal.Code == tooManyConnections {
				return expect(len(held) > 0)
			} else if err != nil {
				return err
			}
			held = append(held, conn)
		}
	}
	if err := await(ctx, "PostgreSQL to be full", takeAll); err != nil {
		return "", err
	}
	free := len(held)
	err = await(ctx, "a process to lose its slot", func() error {
		_, err := held[len(held)-1].ExecContext(ctx, terminateBackends)
		return errors.Join(err, takeAll(), takeAll(), expect(len(held) > free))
	})
	s.outage(ctx, s.db.proxy)
	return fmt.Sprintf("too many clients, with %d slots taken from the processes", len(held)-free), err
}
