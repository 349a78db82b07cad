package inbox_test

import (
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// storeAsSchema4Did adds inbox rows that know a record by its id alone. at is a time in SQL.
func storeAsSchema4Did(r *rig.Rig, at string, ids ...string) {
	sub := inboxstore.Subscription{Consumer: r.Column("SELECT DISTINCT consumer FROM millrace_inbox")[0], Topic: rig.Loans}
	for _, id := range ids {
		hash := []byte(sub.Identity(r.Operator().Store, inboxstore.Delivery{ID: id}))
		r.Exec("INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) VALUES ($1, $2, $3, $4, "+at+", false)",
			hash, sub.Consumer, sub.Topic, id)
		r.Exec("UPDATE millrace_inbox SET is_alias = NULL WHERE event_hash = $1", hash)
	}
}

func TestRecordsWithNoIdAreNotMergedWithThoseOfAnEarlierTopic(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var want []string
		for topic, values := range [][]string{{"1", "2", "3"}, {"1", "5", "6", "7", "8"}, {"9", "10"}} {
			if topic == 2 {
				storeAsSchema4Did(r, rig.TimeIn(0), r.Column("SELECT DISTINCT event_id FROM millrace_inbox")...)
			}
			service := rig.Open(t, r.Config.Database.URL) // whose broker has the topic anew
			cfg := sarama.NewConfig()
			cfg.Producer.Return.Successes = true
			producer, err := sarama.NewSyncProducer(service.Config.Kafka.Brokers, cfg)
			require.NoError(t, err)
			for _, value := range values {
				_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: rig.Loans, Key: sarama.StringEncoder("a"), Value: sarama.StringEncoder(value)})
				require.NoError(t, err)
			}
			require.NoError(t, producer.Close())
			service.HandleLoans(rig.Apply)
			stop := service.Start()
			r.AwaitCount(1, "effects WHERE value = '"+values[len(values)-1]+"'")
			stop()
			want = append(want, values...)
		}
		require.Equal(t, want, r.Effects("a"))
	})
}

func TestRecordsThatShareOnlyOneOfTheirIdsEachTakeEffectOnce(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		record := func(watermillID, cloudEventID string) millrace.Event {
			return millrace.Event{
				Topic: rig.Loans, Key: "a", ID: watermillID, Payload: []byte(watermillID + cloudEventID),
				Headers: map[string]string{"ce_source": "bank", "ce_id": cloudEventID},
			}
		}
		records := []millrace.Event{record("x", "x"), record("x", "1"), record("x", "2"), record("y", "2"), record("y", "y")}
		produceExactly(r, append(append(records, records...), record("last", ""))...)
		r.HandleLoans(rig.Apply)
		r.Start()
		r.AwaitCount(1, "effects WHERE value = 'last'")
		require.Equal(t, []string{"xx", "x1", "x2", "y2", "yy", "last"}, r.Effects("a"))
	})
}

func TestARowOfSchema4KnowsARecordByItsIdAndIsNotKeptAliveByCopies(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		copied := func(id string) millrace.Event {
			return millrace.Event{Topic: rig.Loans, Key: "a", ID: "x", Payload: []byte(id), Headers: map[string]string{"ce_source": "bank", "ce_id": id}}
		}
		produceExactly(r, copied("1"))
		r.HandleLoans(rig.Apply)
		r.Start()
		r.AwaitCount(1, "effects")
		old := rig.TimeIn(-24 * time.Hour)
		require.Equal(t, 1, r.Count("millrace_inbox"), "one row a record")
		storeAsSchema4Did(r, old, "x")
		produceExactly(r, copied("2"))
		r.AwaitCount(3, "millrace_inbox")
		require.Equal(t, []string{"1"}, r.Effects("a"))
		require.Equal(t, 1, r.Count("millrace_inbox WHERE is_alias IS NULL AND received_at = "+old))
	})
}
