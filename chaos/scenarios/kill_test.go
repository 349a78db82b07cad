package scenarios

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const killed = 128 + int(syscall.SIGKILL)

func TestAnEventSurvivesAKillBetweenCommitAndPublish(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		killBetweenCommitAndPublish(t, r, "outbox")
		require.Equal(t, history{"a": {"before", "killed", "after"}}, r.published())
		require.Equal(t, history{"a": {"before", "killed", "after"}}, r.applied())
	})
}

func TestControlSaveThenPublishLosesTheEventInTheSameKill(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		killBetweenCommitAndPublish(t, r, "save-then-publish")
		require.Equal(t, history{"a": {"before", "after"}}, r.published())
		require.Equal(t, history{"a": {"before", "after"}}, r.applied())
	})
}

// killBetweenCommitAndPublish gives a producer three lives of one entry each, and cuts the
// second short. The other two show that it works, and that what is missing is not just late.
func killBetweenCommitAndPublish(t *testing.T, r *scene, role string) {
	r.consumer()
	liveInFull := func(entry string) {
		producer := r.ledger(role, "a", entry)
		producer.WaitLine("^committed$")
		producer.Signal(syscall.SIGUSR1)
		r.awaitApplied(entry, "a")
		r.stop(producer)
	}
	liveInFull("before")

	producer := r.ledger(role, "a", "killed")
	producer.WaitLine("^committed$")
	producer.Signal(syscall.SIGKILL)
	require.Equal(t, killed, producer.Wait())
	require.Equal(t, history{"a": {"before", "killed"}}, r.committed())
	require.Equal(t, history{"a": {"before"}}, r.published())

	liveInFull("after")
	require.Equal(t, history{"a": {"before", "killed", "after"}}, r.committed())
}

func TestAPeerTakesOverTheLeasesOfAKilledForwarder(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.lease = 6 * time.Second
		forwarder := r.forwarder()
		r.commitRounds(1)
		r.awaitDrained()
		r.kafka.Silence(true)
		r.commitRounds(1)
		r.Await("a send was in flight", func() bool { return r.kafka.Faults().Silenced > 0 && r.leased() > 0 })
		forwarder.Signal(syscall.SIGKILL)
		require.Equal(t, killed, forwarder.Wait())
		require.Positive(t, r.leased())

		r.kafka.Silence(false)
		r.lease = longLease
		r.forwarder()
		r.consumer()
		r.requireAppliedOnceInOrder()
	})
}

func TestSIGTERMFinishesWhatIsInFlightFreesTheLeasesAndRepeatsNothing(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.commitRounds(50)
		r.kafkaKeys = ", max_message_bytes: 1000" // two events a batch
		r.kafka.Delay(200 * time.Millisecond)     // the backlog would now take five seconds or more
		forwarder := r.forwarder()
		r.Await("it was under way", func() bool { return r.pending() < 250 })
		r.kafka.Silence(true)
		r.Await("a send was in flight", func() bool { return r.kafka.Faults().Silenced > 0 && r.leased() > 0 })
		pendingAtSignal := r.pending()

		forwarder.Signal(syscall.SIGTERM)
		r.kafka.Silence(false)
		require.Zero(t, forwarder.Wait())
		r.kafka.Delay(0)
		require.Zero(t, r.leased())
		require.Less(t, r.pending(), pendingAtSignal, "what was in flight is finished")
		require.Positive(t, r.pending(), "the rest is left")
		require.Equal(t, 250-r.pending(), r.published().size(), "all that Kafka holds is marked")

		r.forwarder()
		r.requirePublishedOnceInOrder()
	})
}
