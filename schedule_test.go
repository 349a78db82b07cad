package millrace_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

const rescheduled = "millrace_schedules WHERE next_at > '2002-01-01T00:00:00.000Z'"

// ticking registers a schedule that reports each tick.
func (r *rig) ticking(spec string, opts ...millrace.ScheduleOption) chan time.Time {
	ticks := make(chan time.Time, 10_000)
	require.NoError(r.t, r.Schedule("sync", spec, func(ctx context.Context) error {
		run, _ := millrace.RunFrom(ctx)
		ticks <- run.Tick
		return nil
	}, opts...))
	return ticks
}

func (r *rig) makeScheduleOverdue() {
	r.awaitCount(1, "millrace_schedules")
	r.exec("UPDATE millrace_schedules SET next_at = " + pastTimestamp)
}

func TestReplicasFireEachTickOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for range 3 {
			peer := r.replica()
			peer.ticking("@every 100ms")
			peer.start()
		}
		r.await("15 ticks", func() bool { return r.count("millrace_runs") >= 15 })
		require.Empty(t, r.column("SELECT args FROM millrace_runs GROUP BY args HAVING count(*) > 1"))
	}, runsOnly)
}

func TestAScheduleDoesNotOverlapItself(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		finish := make(chan struct{})
		require.NoError(t, r.Schedule("slow", "@every 100ms", func(context.Context) error {
			<-finish
			return nil
		}))
		clock := r.ticking("@every 100ms")
		r.start()
		for range 6 {
			receive(t, clock)
		}
		const slow = "millrace_runs WHERE kind = 'schedule:slow'"
		require.Equal(t, 1, r.count(slow))
		close(finish)
		r.await("the next tick", func() bool { return r.count(slow) > 1 })
	}, runsOnly)
}

func TestAfterDowntimeAScheduleCatchesUpOnceUnlessToldToSkip(t *testing.T) {
	for name, c := range map[string]struct {
		opts []millrace.ScheduleOption
		runs int
	}{"catch up": {runs: 1}, "skip": {opts: []millrace.ScheduleOption{millrace.ScheduleSkipMissed()}}} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r *rig) {
				ticks := r.ticking("@yearly", c.opts...)
				r.start()
				r.makeScheduleOverdue()
				r.awaitCount(1, "millrace_schedules WHERE next_at > '"+time.Now().UTC().Format(time.RFC3339)+"'")
				r.awaitRuns(0, "outcome IS NULL")
				require.Len(t, ticks, c.runs)
			}, runsOnly)
		})
	}
}

func TestAChangedSpecTakesOverBesideTheOutgoingBuild(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.ticking("@yearly", millrace.ScheduleRuns(millrace.JobConcurrency(0)))
		r.start()
		r.awaitCount(1, "millrace_schedules")
		newer := r.replica()
		ticks := newer.ticking("@every 100ms")
		newer.start()
		for range 15 {
			receive(t, ticks)
		}
		require.Equal(t, []string{"@every 100ms"}, r.column("SELECT spec FROM millrace_schedules"))
	}, runsOnly)
}

func TestADueTickOutlivesAChangeOfSpecAndTheBuildThatDeclaredIt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.exec("INSERT INTO millrace_schedules (name, spec, next_at) VALUES ('sync', 'older', " + pastTimestamp + ")")
		ticks := r.ticking("@yearly")
		r.start()
		require.Equal(t, 2001, receive(t, ticks).Year())
		r.exec("UPDATE millrace_schedules SET spec = 'withdrawn', next_at = " + pastTimestamp)
		receive(t, ticks)
		require.Equal(t, []string{"TZ=UTC @yearly"}, r.column("SELECT spec FROM "+rescheduled))
	}, runsOnly)
}

func TestABadScheduleIsAnErrorAtRegistration(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		idle := func(context.Context) error { return nil }
		require.ErrorContains(t, r.Schedule("sync", "often", idle), `"sync": bad spec "often"`)
		require.ErrorContains(t, r.Schedule("sync", "0 0 30 2 *", idle), "can never fire")
		require.ErrorContains(t, r.Schedule("sync", "TZ=UTC @daily", idle, millrace.ScheduleZone(time.UTC)), "give one")
		require.ErrorContains(t, r.Schedule("sync", "@daily", nil), "is nil")
		require.NoError(t, r.Schedule("sync", "@daily", idle))
		require.ErrorContains(t, r.Schedule("sync", "@daily", idle), "is taken")
	})
}

func TestAScheduleResumesAfterABuildWithAnotherSpecIsWithdrawn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		ticks := r.ticking("@every 100ms")
		r.start()
		receive(t, ticks)
		canary := r.replica()
		canary.ticking("@yearly", millrace.ScheduleRuns(millrace.JobConcurrency(0)))
		stop := canary.start()
		r.awaitCount(1, "millrace_schedules WHERE spec LIKE '%yearly'")
		stop()
		for withdrawn := time.Now(); receive(t, ticks).Before(withdrawn); {
			continue
		}
	}, runsOnly, func(cfg *millrace.Config) { cfg.Runs.Lease = 2 * time.Second })
}
