package millrace_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// logRig is a service that consumes a topic of one partition, whose records count up from 1.
type logRig struct {
	*rig
	brokers      []string
	topic, group string
}

// onEveryBroker runs test on the embedded broker with each database, and on Apache Kafka.
func onEveryBroker(t *testing.T, test func(*testing.T, logRig), tunings ...tuning) {
	t.Helper()
	t.Parallel()
	run := func(t *testing.T, r *rig) {
		topic := kafkatest.Topic(t, r.cfg.Kafka.Brokers, 1)
		test(t, logRig{rig: r, brokers: r.cfg.Kafka.Brokers, topic: topic, group: "ledger:" + topic})
	}
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		run(t, newRig(t, url, tunings...))
	})
	t.Run("apache", func(t *testing.T) {
		t.Parallel()
		onApache := func(cfg *millrace.Config) { cfg.Kafka.Brokers = kafkatest.Apache(t) }
		run(t, newRig(t, dbtest.Postgres(t), append([]tuning{onApache}, tunings...)...))
	})
}

// consume starts a new replica.
func (r logRig) consume() (replica *rig, stop func()) {
	r.t.Helper()
	replica = r.replica()
	require.NoError(r.t, replica.Handle("ledger", r.topic, apply))
	return replica, replica.start()
}

// consumeThrough runs a replica until the record last has taken effect.
func (r logRig) consumeThrough(last int) *rig {
	r.t.Helper()
	replica, stop := r.consume()
	r.awaitEffect(last)
	r.await("the group's offset", func() bool { return r.offset() == r.end() })
	stop()
	return replica
}

func (r logRig) offset() int64 { return kafkatest.Offset(r.t, r.brokers, r.group, r.topic, 0) }

func (r logRig) end() int64 {
	client, err := sarama.NewClient(r.brokers, sarama.NewConfig())
	require.NoError(r.t, err)
	defer client.Close()
	end, err := client.GetOffset(r.topic, 0, sarama.OffsetNewest)
	require.NoError(r.t, err)
	return end
}

func (r logRig) awaitEffect(n int) {
	r.t.Helper()
	r.awaitCount(1, "effects WHERE value = '"+strconv.Itoa(n)+"'")
}

func numbers(from, to int) (values []string) {
	for n := from; n <= to; n++ {
		values = append(values, strconv.Itoa(n))
	}
	return values
}

func (r logRig) records(from, to int) (records []*sarama.ProducerMessage) {
	for _, n := range numbers(from, to) {
		records = append(records, &sarama.ProducerMessage{
			Topic: r.topic, Key: sarama.StringEncoder("a"), Value: sarama.StringEncoder(n),
			Headers: []sarama.RecordHeader{{Key: []byte("_watermill_message_uuid"), Value: []byte(n)}},
		})
	}
	return records
}

func (r logRig) producer(transactionalID string) sarama.SyncProducer {
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes, cfg.Producer.RequiredAcks, cfg.Net.MaxOpenRequests = true, sarama.WaitForAll, 1
	cfg.Producer.Transaction.ID, cfg.Producer.Idempotent = transactionalID, transactionalID != ""
	cfg.Producer.Transaction.Retry.Max = 300
	producer, err := sarama.NewSyncProducer(r.brokers, cfg)
	require.NoError(r.t, err)
	return producer
}

func (r logRig) write(from, to int) {
	r.t.Helper()
	producer := r.producer("")
	defer producer.Close()
	require.NoError(r.t, producer.SendMessages(r.records(from, to)))
}

func (r logRig) remakeTopic() {
	r.t.Helper()
	kafkatest.DeleteTopic(r.t, r.brokers, r.topic)
	require.NoError(r.t, kafkatest.CreateTopic(r.t.Context(), r.brokers, r.topic, 1, nil))
}

func (r *rig) adminPage(path string) string {
	r.t.Helper()
	request, answer := httptest.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://localhost"+path, nil), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:1"
	r.AdminHandler().ServeHTTP(answer, request)
	require.Equal(r.t, http.StatusOK, answer.Code, answer.Body.String())
	return answer.Body.String()
}

// warnings gives the number of records of each kind of warning that the status has.
func (r *rig) warnings() map[string]int {
	r.t.Helper()
	var status struct {
		Warnings []struct {
			Kind    string
			Records int
		}
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.adminPage("/api/status")), &status))
	kinds := map[string]int{}
	for _, w := range status.Warnings {
		kinds[w.Kind] += w.Records
	}
	return kinds
}

func (r *rig) awaitWarning(kind string, wanted bool) {
	r.t.Helper()
	r.await("a change in the warning "+kind, func() bool {
		_, has := r.warnings()[kind]
		return has == wanted
	})
}

func quickAlarms(cfg *millrace.Config) { cfg.Forwarder.AlarmAge = 200 * time.Millisecond }
