package restore_test

import (
	"fmt"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func awaitSaved(r rig.LogRig, next int) {
	r.T.Helper()
	r.AwaitCount(1, fmt.Sprintf("millrace_positions WHERE next_offset = %d", next))
	r.Await("the group's offset", func() bool { return r.Offset() == int64(next) })
}

func requireApplied(r rig.LogRig, from, to int) {
	r.T.Helper()
	r.AwaitEffect(to)
	require.Equal(r.T, rig.Numbers(from, to), r.Effects("a"))
}

func TestARestoreUnderARunningConsumerLosesNothing(t *testing.T) {
	for name, last := range map[string]int{"more events follow": 30, "the partition stays quiet": 20} {
		t.Run(name, func(t *testing.T) {
			rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
				r.Write(1, 10)
				r.Consume()
				awaitSaved(r, 10)
				restore := backUp(r.Rig)
				r.Write(11, 20)
				awaitSaved(r, 20)

				restore()
				if last > 20 {
					r.Write(21, last)
				}

				requireApplied(r, 1, last)
				require.Empty(t, r.Warnings())
			})
		})
	}
}

// The restored position is the very one that the consumer last saved, as after a failover to a standby that lags a little.
func TestARestoreThatLeavesThePositionAsItWasLosesNothing(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		handler := rig.FailingOn("held")
		require.NoError(t, r.Handle("ledger", r.Topic, handler.Handle, millrace.HandlerConcurrency(2), millrace.HandlerAttempts(1_000_000)))
		r.Start()
		r.Write(1, 10)
		awaitSaved(r, 10)
		held := r.Records(0, 0)[0] // no position passes it
		held.Key, held.Value = sarama.StringEncoder("b"), sarama.StringEncoder("held")
		send(r, held)
		r.Write(11, 11)
		r.AwaitEffect(11)
		restore := backUp(r.Rig)
		r.Write(12, 20)
		r.AwaitEffect(20)

		restore()
		handler.Set("held", nil)

		requireApplied(r, 1, 20)
		r.AwaitCount(1, "effects WHERE value = 'held'")
	})
}

func TestEventsThatWaitedInMemoryThroughARestoreDoNotGoFirst(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		handler := rig.FailingOn("21")
		require.NoError(t, r.Handle("ledger", r.Topic, handler.Handle, millrace.HandlerAttempts(1_000_000)))
		r.Start()
		r.Write(1, 10)
		awaitSaved(r, 10)
		restore := dbtest.Backup(t, r.Config.Database.URL)
		r.Write(11, 30)
		awaitSaved(r, 20)

		restore()
		handler.Set("21", nil)

		requireApplied(r, 1, 30)
	})
}

func TestAConsumerStartsAgainFromItsPositionAfterAnOutageOfItsDatabase(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	r := rig.OnOneLog(rig.New(t, server.URL()))
	r.Write(1, 10)
	r.Consume()
	awaitSaved(r, 10)

	require.NoError(t, server.Crash())
	r.Write(11, 20)
	r.AwaitLog("cannot find where to consume from")
	require.NoError(t, server.Restart())

	r.Await("the group's offset", func() bool { return r.Offset() == 20 })
	requireApplied(r, 1, 20)
}

func TestABackupOfAnyAgeIsCaughtUp(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		r.Write(1, 10)
		r.ConsumeThrough(10)
		r.Exec("UPDATE millrace_positions SET saved_at = " + rig.PastTimestamp)
		restore := backUp(r.Rig)
		r.Write(11, 20)
		r.ConsumeThrough(20)

		restore()
		r.Write(21, 30)
		r.Consume()

		requireApplied(r, 1, 30)
		require.Empty(t, r.Warnings())
	})
}

func TestABackupFromBeforeTheConsumersFirstStartIsCaughtUpFromWhereItBegan(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		restore := backUp(r.Rig)
		r.Write(1, 10)
		kafkatest.SetOffset(t, r.Brokers, r.Group, r.Topic, 0, 4) // as the consumer that it replaces has left it
		r.ConsumeThrough(10)
		r.Write(11, 12)
		r.ConsumeThrough(12)

		restore()
		r.Consume()

		requireApplied(r, 5, 12)
	})
}

func TestACopyOfTheDatabaseThatJoinsTheGroupIsNamedAndTakesNothingAway(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.HandleLoans(rig.Apply)
		r.Start()
		r.AwaitCount(4, "millrace_positions")
		r.AwaitCount(1, "millrace_replicas WHERE state = 'consuming'")
		cfg := r.Config
		cfg.Database.URL = copyOf(r)
		staging := rig.Connect(t, cfg)
		staging.HandleLoans(rig.Apply)
		stop := staging.Start()
		r.AwaitCount(2, "millrace_positions WHERE epoch > 1")

		const total = 40
		for _, key := range rig.Numbers(1, total) {
			r.Publish(rig.Event(key, "1"))
		}
		r.Await("both to handle their shares", func() bool { return r.Count("effects")+staging.Count("effects") == total })
		require.Positive(t, staging.Count("effects"))
		r.AwaitWarning("shared_group", true)
		staging.AwaitWarning("shared_group", true)
		r.AwaitCount(1, fmt.Sprintf("millrace_subscriptions WHERE lag = %d", staging.Count("effects")))

		stop()
		r.AwaitCount(total, "effects")
	})
}

func send(r rig.LogRig, records ...*sarama.ProducerMessage) {
	r.T.Helper()
	producer := r.Producer("")
	defer producer.Close()
	require.NoError(r.T, producer.SendMessages(records))
}
