package rig

import (
	"strconv"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// LogRig is a service that consumes a topic of one partition, whose records count up from 1.
type LogRig struct {
	*Rig
	Brokers      []string
	Topic, Group string
}

// OnOneLog gives r a new topic of one partition.
func OnOneLog(r *Rig) LogRig {
	topic := kafkatest.Topic(r.T, r.Config.Kafka.Brokers, 1)
	return LogRig{Rig: r, Brokers: r.Config.Kafka.Brokers, Topic: topic, Group: "ledger:" + topic}
}

// OnEveryBroker runs test on the embedded broker with each database, and on Apache Kafka.
func OnEveryBroker(t *testing.T, test func(*testing.T, LogRig), tunings ...Tuning) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, OnOneLog(New(t, url, tunings...)))
	})
	t.Run("apache", func(t *testing.T) {
		t.Parallel()
		onApache := func(cfg *millrace.Config) { cfg.Kafka.Brokers = kafkatest.Apache(t) }
		test(t, OnOneLog(New(t, dbtest.Postgres(t), append([]Tuning{onApache}, tunings...)...)))
	})
}

// Consume starts a new replica.
func (r LogRig) Consume() (replica *Rig, stop func()) {
	r.T.Helper()
	replica = r.Replica()
	require.NoError(r.T, replica.Handle("ledger", r.Topic, Apply))
	return replica, replica.Start()
}

// ConsumeThrough runs a replica until the record last has taken effect.
func (r LogRig) ConsumeThrough(last int) *Rig {
	r.T.Helper()
	replica, stop := r.Consume()
	r.AwaitEffect(last)
	r.Await("the group's offset", func() bool { return r.Offset() == r.End() })
	stop()
	return replica
}

func (r LogRig) Offset() int64 { return kafkatest.Offset(r.T, r.Brokers, r.Group, r.Topic, 0) }

func (r LogRig) End() int64 {
	client, err := sarama.NewClient(r.Brokers, sarama.NewConfig())
	require.NoError(r.T, err)
	defer client.Close()
	end, err := client.GetOffset(r.Topic, 0, sarama.OffsetNewest)
	require.NoError(r.T, err)
	return end
}

func (r LogRig) AwaitEffect(n int) {
	r.T.Helper()
	r.AwaitCount(1, "effects WHERE value = '"+strconv.Itoa(n)+"'")
}

func Numbers(from, to int) (values []string) {
	for n := from; n <= to; n++ {
		values = append(values, strconv.Itoa(n))
	}
	return values
}

func (r LogRig) Records(from, to int) (records []*sarama.ProducerMessage) {
	for _, n := range Numbers(from, to) {
		records = append(records, &sarama.ProducerMessage{
			Topic: r.Topic, Key: sarama.StringEncoder("a"), Value: sarama.StringEncoder(n),
			Headers: []sarama.RecordHeader{{Key: []byte("_watermill_message_uuid"), Value: []byte(n)}},
		})
	}
	return records
}

func (r LogRig) Producer(transactionalID string) sarama.SyncProducer {
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes, cfg.Producer.RequiredAcks, cfg.Net.MaxOpenRequests = true, sarama.WaitForAll, 1
	cfg.Producer.Transaction.ID, cfg.Producer.Idempotent = transactionalID, transactionalID != ""
	cfg.Producer.Transaction.Retry.Max, cfg.Producer.Transaction.Timeout = 300, 10*time.Minute
	producer, err := sarama.NewSyncProducer(r.Brokers, cfg)
	require.NoError(r.T, err)
	return producer
}

func (r LogRig) Write(from, to int) {
	r.T.Helper()
	producer := r.Producer("")
	defer producer.Close()
	require.NoError(r.T, producer.SendMessages(r.Records(from, to)))
}

func (r LogRig) RemakeTopic() {
	r.T.Helper()
	kafkatest.DeleteTopic(r.T, r.Brokers, r.Topic)
	require.NoError(r.T, kafkatest.CreateTopic(r.T.Context(), r.Brokers, r.Topic, 1, nil))
}
