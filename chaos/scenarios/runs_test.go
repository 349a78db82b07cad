package scenarios

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestAPeerResumesAKilledDurableRunFromItsLastCheckpoint(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		id := r.enqueue("import", 4)[0]
		old := r.pausedWorker("work", "old", "inside-3", shortLease) // step 3 is written and saved, but not committed
		old.Signal(syscall.SIGKILL)
		require.Equal(t, killed, old.Wait())
		require.Equal(t, runRow{checkpoint: "2"}, r.run(id))

		r.lease = longLease
		r.ledger("work", "heir", "nowhere")
		require.Equal(t, runRow{outcome: "succeeded", checkpoint: "4", crashes: 1}, r.finished(id))
		r.requireImported("1-by-old", "2-by-old", "3-by-heir", "4-by-heir")
	})
}

func TestAWorkerFrozenPastItsLeaseWritesNothingMore(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) { freezePastTheLease(t, r, "before-3") })
}

// Not on SQLite, where a frozen transaction keeps the only write lock until its process ends.
func TestAWorkerFrozenInsideWithTxLosesItsLocksAndWritesNothingMore(t *testing.T) {
	t.Parallel()
	freezePastTheLease(t, newScene(t, dbtest.Postgres(t)), "inside-3")
}

// freezePastTheLease wakes the old worker while its heir is still at work, so that only the
// token stands between it and the run.
func freezePastTheLease(t *testing.T, r *scene, place string) {
	id := r.enqueue("import", 5)[0]
	old := r.pausedWorker("work-stubbornly", "old", place, shortLease)
	r.freeze(old)
	heir := r.pausedWorker("work", "heir", "before-4", longLease)

	old.Signal(syscall.SIGCONT)
	old.Signal(syscall.SIGUSR1)
	old.WaitLine("^step 5 failed: .*no longer holds the run")
	old.WaitLine("^bare checkpoint 5 gave: .*no longer holds the run")
	r.stop(old) // which waits until it has tried to record a success
	require.Equal(t, runRow{checkpoint: "3", crashes: 1}, r.run(id))

	heir.Signal(syscall.SIGUSR1)
	require.Equal(t, runRow{outcome: "succeeded", checkpoint: "5", crashes: 1}, r.finished(id))
	r.requireImported("1-by-old", "2-by-old", "3-by-heir", "4-by-heir", "5-by-heir")
}

func TestARunWithOneAttemptSurvivesACrashUnderTheSameID(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		id := r.enqueue("call", 0)[0]
		old := r.pausedWorker("work", "old", "call", shortLease)
		old.WaitLine("^calling " + id + " attempt 1$")
		old.Signal(syscall.SIGKILL)
		require.Equal(t, killed, old.Wait())

		r.lease = longLease
		heir := r.ledger("work", "heir", "nowhere")
		require.Equal(t, runRow{outcome: "succeeded", crashes: 1}, r.finished(id))
		heir.WaitLine("^calling " + id + " attempt 1$")
		require.Equal(t, history{"calls": {id}}, r.committed())
	})
}

func TestAPostgreSQLRestartStrandsNoRun(t *testing.T) {
	t.Parallel()
	for name, takeDown := range map[string]func(*dbtest.Server) error{"stop": (*dbtest.Server).Stop, "crash": (*dbtest.Server).Crash} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, server := newSceneWithOwnServer(t)
			imported := r.enqueue("import", 4)[0]
			importer := r.pausedWorker("work", "old", "inside-3", shortLease)
			r.freeze(importer)                             // leaves the calls to the other
			calls := r.enqueue("call", make([]int, 25)...) // ten in flight, and the rest waiting
			caller := r.pausedWorker("work", "old", "call", shortLease)

			require.NoError(t, takeDown(server))
			importer.Signal(syscall.SIGCONT)
			importer.Signal(syscall.SIGUSR1)
			caller.Signal(syscall.SIGUSR1)
			importer.WaitLine("cannot record a run's outcome")
			caller.WaitLine("cannot record a run's outcome")
			require.NoError(t, server.Restart())
			r.Await("the test's own pool had reconnected", func() bool { return r.DB().Ping() == nil })

			for _, id := range append(calls, imported) {
				require.Equal(t, "succeeded", r.finished(id).outcome)
			}
			require.ElementsMatch(t, calls, r.committed().firstAppearances()["calls"])
			r.requireImported("1-by-old", "2-by-old", "3-by-old", "4-by-old")
			r.stop(importer, caller)
		})
	}
}

func TestThreeProcessesFireEachTickOnce(t *testing.T) {
	const interval = 100 * time.Millisecond
	onBothDatabases(t, func(t *testing.T, r *scene) {
		spec := "@every " + interval.String()
		a, b, c := r.ledger("tick", spec), r.ledger("tick", spec), r.ledger("tick", spec)
		a.WaitLine("^scheduled$")
		b.WaitLine("^scheduled$")
		c.WaitLine("^scheduled$")
		goal := r.committed().size() + 30
		r.Await("all three had competed for 30 ticks", func() bool { return r.committed().size() >= goal })
		r.stop(a, b, c)

		ticks := r.committed()["ticks"]
		var previous time.Time
		for i, text := range ticks {
			tick, err := time.Parse(time.RFC3339Nano, text)
			require.NoError(t, err)
			require.True(t, tick.After(previous), "tick %d is a repeat: %v", i, ticks)
			// A slow machine may merge ticks, but none may fall between two.
			require.True(t, i == 0 || tick.Sub(previous)%interval == 0, "tick %d is off the beat: %v", i, ticks)
			previous = tick
		}
		var succeeded, all int
		require.NoError(t, r.DB().QueryRow(`SELECT count(*) FILTER (WHERE outcome = 'succeeded'), count(*) FROM millrace_runs`).Scan(&succeeded, &all))
		require.Len(t, ticks, succeeded)
		require.LessOrEqual(t, all-succeeded, 1, "only the last tick may be left for the next start")
	})
}
