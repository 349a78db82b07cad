package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

const (
	awaitingStandby = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	// calmTime is how long no command may fail for the writers to count as back on the primary.
	calmTime = 2 * time.Second
)

func standbyFaults() []fault {
	return []fault{
		{name: "postgres-failover", lane: databaseLane, needs: standby, length: 8 * time.Second, inject: failOver},
		{name: "postgres-switchover", lane: databaseLane, needs: standby, length: 8 * time.Second, misleads: true, inject: switchOver},
		// It is alone because it needs every writer to answer its signals.
		{name: "postgres-standby-stall", lane: databaseLane, needs: standby, length: 12 * time.Second, alone: true, inject: stallStandby},
	}
}

func failOver(ctx context.Context, s *strike) (string, error) {
	if err := s.crashPrimary(ctx); err != nil {
		return "", err
	}
	return s.db.promote(ctx)
}

// promote replaces a primary that has crashed, and gives the new one a standby.
func (d *database) promote(ctx context.Context) (string, error) {
	if err := errors.Join(d.primary.Close(), d.standby.Promote(ctx)); err != nil {
		return "", err
	}
	d.primary, d.standby = d.standby, nil
	d.leadToPrimary()
	if err := errors.Join(d.awaitCommit(ctx), d.addStandby(ctx)); err != nil {
		return "", err
	}
	timeline, err := d.count(ctx, "SELECT timeline_id FROM pg_control_checkpoint()")
	return fmt.Sprint("the standby took over, on timeline ", timeline), errors.Join(err, expect(timeline > 1))
}

// leadToPrimary leaves the processes' connections where they are, as a change of DNS does. It ends
// those of the harness and of PgBouncer, which are an operator's to renew.
func (d *database) leadToPrimary() {
	d.front.Retarget(d.primary.Addr())
	d.front.Reset()
	if d.pooler == nil {
		d.proxy.Retarget(d.primary.Addr())
	}
}

// switchOver has the servers trade places, and moves the address only after the processes have connected to the old one.
func switchOver(ctx context.Context, s *strike) (string, error) {
	d := s.db
	if err := d.primary.SwitchOver(ctx, d.standby); err != nil {
		return "", err
	}
	d.primary, d.standby = d.standby, d.primary
	err := await(ctx, "the address to lead to a standby", func() error {
		return s.expectCount(ctx, func(n int64) bool { return n == 1 }, "SELECT pg_is_in_recovery()::int")
	})
	failures := func() int { return s.fleet.printed(writer, "failed") }
	before := failures()
	s.outage(ctx, d.proxy)
	failed, riseErr := awaitRise(ctx, failures, before)
	d.leadToPrimary()
	return fmt.Sprint(failed, " commands failed while the address led to the old primary, now a standby"), errors.Join(err, riseErr, d.awaitCommit(ctx))
}

// awaitCalm notices a pool that keeps some connections to a standby, though others commit.
func (r *run) awaitCalm(ctx context.Context) error {
	return await(ctx, "commands to stop failing", func() error {
		before := r.fleet.printed(writer, "failed")
		hold(ctx, calmTime)
		if failed := r.fleet.printed(writer, "failed") - before; failed > 0 {
			return fmt.Errorf("%d failed in %s", failed, calmTime)
		}
		return nil
	})
}

// stallStandby takes the standby away for longer than any deadline or lease, and then the primary for
// good. Whatever the primary wrote in between is gone.
func stallStandby(ctx context.Context, s *strike) (string, error) {
	d := s.db
	toggleDeadlines := func() error { return s.fleet.springAll(ctx, writer, "hurry", syscall.SIGALRM) }
	if err := errors.Join(toggleDeadlines(), d.standby.Crash()); err != nil {
		return "", err
	}
	lateCommands := func() int { return s.fleet.printed(writer, "late") }
	before := lateCommands()
	waitErr := await(ctx, "a commit to wait for the standby", func() error {
		return s.expectCount(ctx, func(n int64) bool { return n > 0 }, awaitingStandby)
	})
	s.outage(ctx, d.proxy)
	hold(ctx, pastLease)
	late, lateErr := awaitRise(ctx, lateCommands, before)
	if err := errors.Join(d.primary.Crash(), d.standby.Restart()); err != nil {
		return "", err
	}
	evidence, err := d.promote(ctx)
	return fmt.Sprintf("%d commands passed their deadlines while commits waited, and then %s", late, evidence),
		errors.Join(waitErr, lateErr, err, toggleDeadlines())
}
