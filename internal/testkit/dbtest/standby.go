package dbtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/lib/pq"
)

const standbyPoll = 20 * time.Millisecond

// AddStandby copies a running server. From its return, s acknowledges a commit only once the
// standby has it, so commits wait for ever if the standby is down.
//
// To fail over, Crash and Close s, Promote the standby and send clients to its Addr.
// AddStandby on the promoted server prepares the next failover.
func (s *Server) AddStandby(ctx context.Context) (*Server, error) {
	sandbox, err := newSandbox()
	if err != nil {
		return nil, err
	}
	standby := &Server{sandbox: sandbox}
	if err := standby.follow(ctx, s); err != nil {
		return nil, errors.Join(fmt.Errorf("add a standby: %w", err), standby.Close())
	}
	return standby, nil
}

// Promote turns a standby into a primary with no standby, and returns once it accepts writes.
func (s *Server) Promote(ctx context.Context) error {
	if err := s.set(ctx, "synchronous_standby_names = ''"); err != nil {
		return err
	}
	return s.sandbox.run("pg_ctl", "promote")
}

// SwitchOver has a primary and its standby trade places, with nothing lost. s comes back at its old
// address as the synchronous standby, where it answers reads and refuses writes.
func (s *Server) SwitchOver(ctx context.Context, standby *Server) error {
	if err := s.set(ctx, "primary_conninfo = "+pq.QuoteLiteral(standby.URL())); err != nil {
		return err
	}
	// A clean shutdown hands the standby all of the log, so s needs no rewind.
	if err := s.Stop(); err != nil {
		return err
	}
	if err := standby.Promote(ctx); err != nil {
		return err
	}
	if err := os.WriteFile(s.sandbox.path("data/standby.signal"), nil, 0o600); err != nil {
		return err
	}
	if err := s.sandbox.own("data/standby.signal"); err != nil {
		return err
	}
	if err := s.launch(); err != nil {
		return err
	}
	return standby.waitForStandbyAtCommit(ctx)
}

func (s *Server) follow(ctx context.Context, primary *Server) error {
	// The primary must keep the log that it writes between the copy and the standby's start.
	if err := primary.set(ctx, "wal_keep_size = '256MB'"); err != nil {
		return err
	}
	// The standby inherits this. By default it sleeps for 5 s after losing its primary, even if promoted.
	if err := primary.set(ctx, "wal_retrieve_retry_interval = '100ms'"); err != nil {
		return err
	}
	err := s.sandbox.run("pg_basebackup", "--dbname", primary.URL(), "--pgdata", s.sandbox.path("data"),
		"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
	if err != nil {
		return err
	}
	if err := s.launchOnFreePort(); err != nil {
		return err
	}
	return primary.waitForStandbyAtCommit(ctx)
}

// waitForStandbyAtCommit makes the standby that is connecting a synchronous one.
func (s *Server) waitForStandbyAtCommit(ctx context.Context) error {
	if err := s.await(ctx, "SELECT FROM pg_stat_replication WHERE state = 'streaming'"); err != nil {
		return err
	}
	if err := s.set(ctx, "synchronous_standby_names = '*'"); err != nil {
		return err
	}
	if err := s.await(ctx, "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"); err != nil {
		return err
	}
	// It is the checkpointer that tells sessions to wait, once it has read the setting.
	if err := execute(ctx, s.URL(), "CHECKPOINT"); err != nil {
		return err
	}
	// This commit waits for the standby, which then has every earlier one too.
	return execute(ctx, s.URL(), "SELECT pg_logical_emit_message(true, 'dbtest', '')")
}

func (s *Server) set(ctx context.Context, setting string) error {
	if err := execute(ctx, s.URL(), "ALTER SYSTEM SET "+setting); err != nil {
		return err
	}
	return execute(ctx, s.URL(), "SELECT pg_reload_conf()")
}

// await returns once a query has a row.
func (s *Server) await(ctx context.Context, query string) error {
	return execute(ctx, s.URL(), fmt.Sprintf(`DO $$ BEGIN
		WHILE NOT EXISTS (%s) LOOP
			PERFORM pg_sleep(%f), pg_stat_clear_snapshot();
		END LOOP;
	END $$`, query, standbyPoll.Seconds()))
}
