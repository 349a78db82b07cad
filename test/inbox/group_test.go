package inbox_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func consumeWith(r rig.LogRig, opts ...millrace.HandlerOption) (stop func()) {
	replica := r.Replica()
	require.NoError(r.T, replica.Handle("ledger", r.Topic, rig.Apply, opts...))
	return replica.Start()
}

func TestStartingAtTheNewestRecordSkipsOnlyWhatCameBeforeTheFirstStart(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		r.Write(1, 3)
		stop := consumeWith(r, millrace.HandlerStartAtNewest())
		r.Await("the group's offset", func() bool { return r.Offset() == 3 })
		stop()
		r.Write(4, 5)
		kafkatest.DeleteGroup(t, r.Brokers, r.Group)
		consumeWith(r, millrace.HandlerStartAtNewest())
		r.AwaitEffect(5)
		require.Equal(t, []string{"4", "5"}, r.Effects("a"))
		require.Empty(t, r.Warnings())
	})
}

func TestARecordThatIsDatedAheadDoesNotMakeOldRecordsNew(t *testing.T) {
	for name, ahead := range map[string]int{"first": 0, "among them": 40, "last": 100} {
		t.Run(name, func(t *testing.T) {
			rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
				records, producer := r.Records(1, 101), r.Producer("")
				records[ahead].Timestamp = time.Now().Add(10 * time.Minute)
				require.NoError(t, errors.Join(producer.SendMessages(records), producer.Close()))
				consumeWith(r, millrace.HandlerStartAtNewest())
				r.AwaitCount(1, "millrace_positions")
				r.Write(102, 102)
				r.AwaitEffect(102)
				require.Equal(t, []string{"102"}, r.Effects("a"))
			})
		})
	}
}

func TestStartingAtTheNewestRecordMissesNothingOfATopicThatIsMadeLater(t *testing.T) {
	base := rig.OnPostgres(t)
	r := rig.LogRig{Rig: base, Brokers: base.Config.Kafka.Brokers, Topic: "later"}
	consumeWith(r, millrace.HandlerStartAtNewest())
	r.AwaitLog("unknown topic")
	r.Exec("ALTER TABLE millrace_positions RENAME TO withheld") // so that it cannot start before the record is written
	require.NoError(t, r.Kafka.CreateTopic(r.Topic, 1, nil))
	r.Write(1, 1)
	r.Exec("ALTER TABLE withheld RENAME TO millrace_positions")
	r.AwaitEffect(1)
}

func TestAHandlerGoesOnFromTheOffsetsOfTheGroupThatItIsGiven(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		r.Write(1, 4)
		r.Group = "legacy-" + r.Topic
		kafkatest.SetOffset(t, r.Brokers, r.Group, r.Topic, 0, 2)
		consumeWith(r, millrace.HandlerGroup(r.Group), millrace.HandlerStartAtNewest())
		r.Await("the group's offset", func() bool { return r.Offset() == 4 })
		require.Equal(t, []string{"3", "4"}, r.Effects("a"))
	})
}

func TestOneGroupCanServeTwoTopics(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		second := r
		second.Topic = kafkatest.Topic(t, r.Brokers, 1)
		for _, topic := range []string{r.Topic, second.Topic} {
			require.NoError(t, r.Handle("ledger", topic, rig.Apply, millrace.HandlerGroup(r.Group)))
		}
		r.Start()
		r.Write(1, 1)
		r.AwaitEffect(1)
		second.Write(2, 2)
		r.AwaitEffect(2)
		require.Empty(t, r.Warnings())
	})
}

func TestGroupOptionsThatCannotWorkAreRefused(t *testing.T) {
	r := rig.OnPostgres(t)
	r.HandleLoans(rig.Apply)
	require.ErrorContains(t, r.Handle("audit", rig.Loans, rig.Apply, millrace.HandlerGroup("")), "HandlerGroup must be")
	require.ErrorContains(t, r.Handle("audit", rig.Loans, rig.Apply, millrace.HandlerGroup("ledger:loans")), "would share group")
	_, err := r.Subscriber("audit", millrace.HandlerSource(make(rig.Feed)), millrace.HandlerStartAtNewest())
	require.ErrorContains(t, err, "set the same on your subscriber")
}
