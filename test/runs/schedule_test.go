package runs_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const rescheduled = "millrace_schedules WHERE next_at > '2002-01-01T00:00:00.000Z'"

func makeScheduleOverdue(r *rig.Rig) {
	r.AwaitCount(1, "millrace_schedules")
	r.Exec("UPDATE millrace_schedules SET next_at = " + rig.PastTimestamp)
}

func TestReplicasFireEachTickOnce(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		for range 3 {
			peer := r.Replica()
			peer.Ticking("@every 100ms")
			peer.Start()
		}
		r.Await("15 ticks", func() bool { return r.Count("millrace_runs") >= 15 })
		require.Empty(t, r.Column("SELECT args FROM millrace_runs GROUP BY args HAVING count(*) > 1"))
	}, rig.RunsOnly)
}

func TestAScheduleDoesNotOverlapItself(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		finish := make(chan struct{})
		require.NoError(t, r.Schedule("slow", "@every 100ms", func(context.Context) error {
			<-finish
			return nil
		}))
		clock := r.Ticking("@every 100ms")
		r.Start()
		for range 6 {
			rig.Receive(t, clock)
		}
		const slow = "millrace_runs WHERE kind = 'schedule:slow'"
		require.Equal(t, 1, r.Count(slow))
		close(finish)
		r.Await("the next tick", func() bool { return r.Count(slow) > 1 })
	}, rig.RunsOnly)
}

func TestAfterDowntimeAScheduleCatchesUpOnceUnlessToldToSkip(t *testing.T) {
	for name, c := range map[string]struct {
		opts []millrace.ScheduleOption
		runs int
	}{"catch up": {runs: 1}, "skip": {opts: []millrace.ScheduleOption{millrace.ScheduleSkipMissed()}}} {
		t.Run(name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				ticks := r.Ticking("@yearly", c.opts...)
				r.Start()
				makeScheduleOverdue(r)
				r.AwaitCount(1, "millrace_schedules WHERE next_at > '"+time.Now().UTC().Format(time.RFC3339)+"'")
				r.AwaitRuns(0, "outcome IS NULL")
				require.Len(t, ticks, c.runs)
			}, rig.RunsOnly)
		})
	}
}

func TestAChangedSpecTakesOverBesideTheOutgoingBuild(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Ticking("@yearly", millrace.ScheduleRuns(millrace.JobConcurrency(0)))
		r.Start()
		r.AwaitCount(1, "millrace_schedules")
		newer := r.Replica()
		ticks := newer.Ticking("@every 100ms")
		newer.Start()
		for range 15 {
			rig.Receive(t, ticks)
		}
		require.Equal(t, []string{"@every 100ms"}, r.Column("SELECT spec FROM millrace_schedules"))
	}, rig.RunsOnly)
}

func TestADueTickOutlivesAChangeOfSpecAndTheBuildThatDeclaredIt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("INSERT INTO millrace_schedules (name, spec, next_at) VALUES ('sync', 'older', " + rig.PastTimestamp + ")")
		ticks := r.Ticking("@yearly")
		r.Start()
		require.Equal(t, 2001, rig.Receive(t, ticks).Year())
		r.Exec("UPDATE millrace_schedules SET spec = 'withdrawn', next_at = " + rig.PastTimestamp)
		rig.Receive(t, ticks)
		require.Equal(t, []string{"TZ=UTC @yearly"}, r.Column("SELECT spec FROM "+rescheduled))
	}, rig.RunsOnly)
}

func TestABadScheduleIsAnErrorAtRegistration(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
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
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		ticks := r.Ticking("@every 100ms")
		r.Start()
		rig.Receive(t, ticks)
		canary := r.Replica()
		canary.Ticking("@yearly", millrace.ScheduleRuns(millrace.JobConcurrency(0)))
		stop := canary.Start()
		r.AwaitCount(1, "millrace_schedules WHERE spec LIKE '%yearly'")
		stop()
		for withdrawn := time.Now(); rig.Receive(t, ticks).Before(withdrawn); {
			continue
		}
	}, rig.RunsOnly, func(cfg *millrace.Config) { cfg.Runs.Lease = 2 * time.Second })
}
