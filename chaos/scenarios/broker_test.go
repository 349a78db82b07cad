package scenarios

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEventsCommittedWhileTheBrokerIsDownAllArriveInOrder(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		forwarder, consumer := r.forwarder(), r.consumer()
		r.commit("before", fiveAccounts()...)
		r.awaitApplied("before", fiveAccounts()...)
		r.awaitDrained()

		r.kafka.Stop()
		r.commitRounds(20)
		forwarder.WaitLine("cannot reach the broker")
		require.Positive(t, r.kafka.Faults().Dropped)
		require.Equal(t, 100, r.pending())

		require.NoError(t, r.kafka.Resume())
		r.requireAppliedOnceInOrder()
		r.stop(forwarder, consumer)
	})
}

func TestAForwarderStartedWithTheBrokerDownDeliversOnceItIsUp(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.kafka.Stop()
		r.commitRounds(10)
		forwarder := r.forwarder()
		forwarder.WaitLine("cannot reach the broker")
		require.Equal(t, 50, r.pending())

		require.NoError(t, r.kafka.Resume())
		r.requirePublishedOnceInOrder()
		require.Zero(t, r.countOutbox("attempts > 0"), "an outage is no event's fault")
		r.stop(forwarder)
	})
}

func TestALostAcknowledgementRepeatsTheRecordButNotItsEffect(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.kafka.LoseNextAck()
		r.commit("first", "a")
		r.commit("second", "a")
		r.forwarder()
		r.consumer()

		r.requireAppliedOnceInOrder()
		require.Equal(t, 1, r.kafka.Faults().LostAcks)
		require.Equal(t, history{"a": {"first", "second", "first", "second", "last"}}, r.published())
	})
}

func TestNothingIsLostOrReorderedWhenTheBrokerRefusesMostPublishes(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		r.kafka.Refuse(0.7, 1)
		r.commitRounds(10) // a backlog, so that a refused event has followers that could overtake it
		r.forwarder()
		r.consumer()
		r.commitRounds(10)
		// One request can carry the whole backlog, so events keep coming until enough requests were made.
		r.Await("the broker refused 20 requests", func() bool {
			r.commitRounds(1)
			return r.kafka.Faults().Refused >= 20
		})

		r.requireAppliedOnceInOrder()
		require.Positive(t, r.countOutbox("attempts > 1"), "events that lagged through several refusals")
	})
}
