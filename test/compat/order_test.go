package compat_test

import (
	"strconv"
	"testing"

	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// turns is a deployment whose builds consume one after the other, while the test writes and forwards.
type turns struct {
	*deployment
	entries map[string]int
}

func inTurns(t *testing.T, test func(*testing.T, *turns)) {
	t.Parallel()
	programs := buildBoth(t)
	for name, keys := range map[string]string{"alone": "", "in batches": ", batch: 20"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, url string) {
				t.Parallel()
				d := &turns{newDeployment(t, url, programs), map[string]int{}}
				require.NoError(t, d.db.Migrate(t.Context()))
				d.configure(current, url, keys, false)
				d.configure(released, url, keys, false)
				test(t, d)
			})
		})
	}
}

// commit publishes two entries of each account, with ids that Millrace chooses.
func (d *turns) commit(accounts ...string) {
	d.t.Helper()
	for _, account := range append(accounts, accounts...) {
		d.entries[account]++
		d.db.Publish(millrace.Event{Topic: topicName, Key: account, Type: "Entered", Payload: []byte(strconv.Itoa(d.entries[account]))})
	}
}

// forward empties the outbox with this build's forwarder.
func (d *turns) forward(opts ...millrace.Option) {
	stop := d.db.Replica(opts...).Start()
	d.db.AwaitCount(0, rig.PendingRows)
	stop()
}

func (d *turns) send(accounts ...string) {
	d.commit(accounts...)
	d.forward()
}

func (d *turns) consumeWith(build string) {
	d.t.Helper()
	d.start(build)
	d.awaitConsumed()
	d.await("what the other build parked is finished", func() bool {
		return d.db.Count("millrace_parked WHERE hold IS NULL") == d.parkedBy(build)
	})
	d.stop(build)
}

func (d *turns) requireAllApplied() {
	d.t.Helper()
	require.Equal(d.t, numbered(d.entries), byAccount[string](d.deployment, "SELECT account, payload FROM effects ORDER BY turn"))
	require.Zero(d.t, d.db.Count("millrace_parked"))
}

func TestNeitherBuildRepeatsWhatTheOtherAppliedOrParkedNorLeavesItAGap(t *testing.T) {
	inTurns(t, func(_ *testing.T, d *turns) {
		for _, build := range []string{current, released} {
			d.send("ann", "bob", "not-for-"+build)
			d.sendAgain()
			d.consumeWith(build)
		}
		d.send("ann", "not-for-released") // before any repeat, which could mend a gap
		d.sendAgain()
		d.start(current)
		d.awaitFinished()
		d.requireAllApplied()
		require.NotContains(d.t, d.running[current].Output(), "waits for missing")
	})
}

func TestTheReleaseStopsWhereAnEventWaitsAndAtTheAggregatesLock(t *testing.T) {
	inTurns(t, func(t *testing.T, d *turns) {
		d.send("ann")
		d.commit("ann")
		d.forward(millrace.WithTransport(gochannel.NewGoChannel(gochannel.Config{}, nil), nil)) // which nobody reads
		d.send("ann")
		d.consumeWith(current)
		require.Equal(t, 2, d.db.Count("millrace_parked WHERE hold = 'gap'"))

		d.send("ann")
		d.start(released)
		d.running[released].WaitLine("only a newer build of Millrace can put in order")
		d.stop(released)
		require.Equal(t, 2, d.db.Count("effects"))
		_, err := d.db.Operator().Replay(t.Context(), outboxstore.Replay{Topic: topicName}, false)
		require.NoError(t, err)
		d.forward()
		d.consumeWith(current)
		d.requireAllApplied()
		if !d.db.IsPostgres() { // SQLite has one lock for all
			return
		}

		holder, err := d.db.DB().BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = holder.Exec("SELECT millrace_lock_aggregate(aggregate_hash, 0) FROM millrace_marks")
		require.NoError(t, err)
		d.send("ann")
		d.start(released)
		d.db.AwaitAtLeast(1, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%millrace_admit%'")
		require.Equal(t, 8, d.db.Count("effects"))
		require.NoError(t, holder.Rollback())
		d.awaitConsumed()
		d.requireAllApplied()
	})
}

func TestTheReleasesForwarderLeavesNoGapBetweenStampedEvents(t *testing.T) {
	inTurns(t, func(t *testing.T, d *turns) {
		d.send("ann")
		d.consumeWith(current)
		operator, mirror := d.db.Operator(), inboxstore.Subscription{Consumer: "mirror", Topic: topicName}
		require.NoError(t, operator.PauseConsumer(t.Context(), mirror))
		d.commit("ann")
		d.configure(released, d.db.Config.Database.URL, "", true)
		d.start(released)
		d.db.AwaitCount(0, rig.PendingRows)
		d.stop(released)
		require.NoError(t, operator.ResumeConsumer(t.Context(), mirror))
		d.send("ann")
		d.consumeWith(current)
		d.requireAllApplied()
		require.Zero(t, d.db.Count("effects WHERE build = $1", released))
	})
}
