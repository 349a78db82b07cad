package millrace_test

import (
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestRecordsWithNoIdAreNotMergedWithThoseOfAnEarlierTopic(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var want []string
		for topic, values := range [][]string{{"1", "2", "3"}, {"1", "5", "6", "7", "8"}, {"9", "10"}} {
			if topic == 2 { // as the first release would have left them
				r.exec("UPDATE millrace_inbox SET is_alias = NULL WHERE is_alias")
			}
			service := openRig(t, r.cfg.Database.URL) // whose broker has the topic anew
			cfg := sarama.NewConfig()
			cfg.Producer.Return.Successes = true
			producer, err := sarama.NewSyncProducer(service.cfg.Kafka.Brokers, cfg)
			require.NoError(t, err)
			for _, value := range values {
				_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: loans, Key: sarama.StringEncoder("a"), Value: sarama.StringEncoder(value)})
				require.NoError(t, err)
			}
			require.NoError(t, producer.Close())
			service.handle(apply)
			stop := service.start()
			r.awaitCount(1, "effects WHERE value = '"+values[len(values)-1]+"'")
			stop()
			want = append(want, values...)
		}
		require.Equal(t, want, r.effects("a"))
	})
}

func TestRecordsThatShareOnlyOneOfTheirIdsEachTakeEffectOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		record := func(watermillID, cloudEventID string) millrace.Event {
			return millrace.Event{
				Topic: loans, Key: "a", ID: watermillID, Payload: []byte(watermillID + cloudEventID),
				Headers: map[string]string{"ce_source": "bank", "ce_id": cloudEventID},
			}
		}
		records := []millrace.Event{record("x", "x"), record("x", "1"), record("x", "2"), record("y", "2"), record("y", "y")}
		r.produceExactly(append(append(records, records...), record("last", ""))...)
		r.handle(apply)
		r.start()
		r.awaitCount(1, "effects WHERE value = 'last'")
		require.Equal(t, []string{"xx", "x1", "x2", "y2", "yy", "last"}, r.effects("a"))
	})
}

func TestRecordsThatCopyAnIdDoNotKeepTheFirstReleasesRowAlive(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		copied := func(id string) millrace.Event {
			return millrace.Event{Topic: loans, Key: "a", ID: "x", Payload: []byte(id), Headers: map[string]string{"ce_source": "bank", "ce_id": id}}
		}
		r.produceExactly(copied("1"))
		r.handle(apply)
		r.start()
		r.awaitCount(1, "effects")
		old := timeIn(-24 * time.Hour)
		r.exec("UPDATE millrace_inbox SET is_alias = NULL, received_at = " + old + " WHERE is_alias")
		r.produceExactly(copied("2"))
		r.awaitCount(3, "millrace_inbox")
		require.Equal(t, 1, r.count("millrace_inbox WHERE is_alias IS NULL AND received_at = "+old))
	})
}
