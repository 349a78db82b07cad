package scenarios

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func newSceneWithOwnServer(t *testing.T) (*scene, *dbtest.Server) {
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	url, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	return newScene(t, url), server
}

func TestForwarderAndConsumerOutliveAPostgreSQLCrash(t *testing.T) {
	t.Parallel()
	r, server := newSceneWithOwnServer(t)
	r.lease = 15 * time.Second // a crash can strand a lease, which then has to run out
	forwarder, consumer := r.forwarder(), r.consumer()
	r.commit("before", fiveAccounts()...)
	r.awaitApplied("before", fiveAccounts()...)
	r.awaitDrained()

	// Holding the broker's replies until after the crash leaves the forwarder with work to record.
	r.kafka.Silence(true)
	r.commitRounds(1)
	r.Await("every account was claimed", func() bool { return r.leased() == 5 })
	require.NoError(t, server.Crash())
	r.kafka.Silence(false)
	forwarder.WaitLine("cannot record what was sent")
	consumer.WaitLine("cannot save a consumer's position") // what it fetches in an outage does not reach the inbox

	require.NoError(t, server.Restart())
	r.Await("the test's own pool had reconnected", func() bool { return r.DB().Ping() == nil })
	r.commitRounds(10)
	r.requireAppliedOnceInOrder()
	require.Equal(t, 5*13, r.applied().size())
	r.stop(forwarder, consumer)
}
