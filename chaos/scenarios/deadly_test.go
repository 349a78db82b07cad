package scenarios

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestARunThatKillsItsProcessFailsNoOtherRun(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		deadly, healthy := r.enqueue("deadly", 0)[0], r.enqueue("healthy", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
		r.lease = shortLease
		for range 3 {
			require.Equal(t, 3, r.ledger("work-beside-a-deadly-run").Wait())
		}
		r.ledger("work-beside-a-deadly-run")
		require.Equal(t, runRow{outcome: "failed", crashes: 3}, r.finished(deadly))
		for _, id := range healthy {
			require.Equal(t, "succeeded", r.finished(id).outcome)
		}
	})
}

func TestAnEventThatKillsItsProcessIsParkedForAnOperatorAndNoOtherIs(t *testing.T) {
	t.Parallel()
	const mirrored = "accounts a JOIN mirrors m USING (name) WHERE replace(a.entries, 'broken ', '') = m.entries AND name <> 'clock'"
	for name, c := range map[string]struct {
		keys     string
		queued   bool // behind a parked event
		halvings int  // of the 31 events
	}{
		"default":           {},
		"concurrent":        {keys: ", concurrency: 4"},
		"batch":             {keys: ", batch: 50", halvings: 5},
		"queued":            {queued: true},
		"queued in a batch": {keys: ", concurrency: 4, batch: 50", queued: true, halvings: 5},
	} {
		t.Run(name, func(t *testing.T) {
			onBothDatabases(t, func(_ *testing.T, r *scene) {
				r.kafkaKeys, r.inboxKeys = ", session_timeout: 1s", ", retry_parked: 20ms"+c.keys
				forwarder := r.forwarder()
				if c.queued {
					r.commit("broken", fiveAccounts()...)
				}
				r.commitRounds(3)
				r.commit("deadly", "a")
				r.commitRounds(3)
				r.AwaitCount(0, rig.PendingRows)
				r.stop(forwarder)
				if c.queued {
					r.skipBrokenEntries()
				}

				survivor := r.restartUntilParked(5 + c.halvings)
				r.AwaitCount(4, mirrored)
				r.AwaitCount(4, rig.ParkedRows)
				r.commit("broken", "clock") // whose retries show that the timer has had its chances
				r.forwarder()
				r.AwaitCount(1, rig.ParkedHead+" AND attempts > 3")
				r.stop(survivor)

				r.consumer()
				r.RetryParked()
				r.AwaitCount(5, mirrored)
			})
		})
	}
}

func (r *scene) skipBrokenEntries() {
	parker := r.ledger("consume-beside-a-deadly-entry")
	r.AwaitCount(r.Count("millrace_outbox"), rig.ParkedRows)
	r.stop(parker)
	r.SkipParked(r.Column("SELECT event_id FROM " + rig.ParkedHead)...)
}

// restartUntilParked returns the first process that outlives the deadly entry.
func (r *scene) restartUntilParked(mostDeaths int) *proctest.Child {
	for deaths := 0; ; deaths++ {
		require.LessOrEqual(r.T, deaths, mostDeaths, "the event is still not parked")
		child, died := r.ledger("consume-beside-a-deadly-entry"), false
		r.Await("a death or a parked event", func() bool {
			select {
			case <-child.Exited():
				died = true
			default:
			}
			return died || r.Count(rig.ParkedHead+" AND last_error LIKE '%the process died%'") > 0
		})
		if !died {
			return child
		}
		require.Equal(r.T, 3, child.Wait())
	}
}
