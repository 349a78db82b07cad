package kafkatest_test

import (
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func produce(t *testing.T, brokers []string, messages ...*sarama.ProducerMessage) {
	t.Helper()
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Partitioner = sarama.NewManualPartitioner
	producer, err := sarama.NewSyncProducer(brokers, config)
	require.NoError(t, err)
	defer producer.Close()
	require.NoError(t, producer.SendMessages(messages))
}

func requireExactRecords(t *testing.T, brokers []string) (topic string) {
	t.Helper()
	require.Empty(t, kafkatest.Records(t, brokers, "missing"))
	topic = kafkatest.Topic(t, brokers, 3)
	empty := sarama.ByteEncoder{}
	headers := []sarama.RecordHeader{{Key: []byte("a"), Value: []byte("1")}, {Key: []byte("a"), Value: []byte("2")}}
	produce(t, brokers,
		&sarama.ProducerMessage{Topic: topic, Partition: 2, Key: sarama.StringEncoder("k"), Value: sarama.StringEncoder("v"), Headers: headers},
		&sarama.ProducerMessage{Topic: topic},
		&sarama.ProducerMessage{Topic: topic, Key: empty, Value: empty},
	)

	records := kafkatest.Records(t, brokers, topic)
	require.Len(t, records, 3)
	require.Equal(t, [][]byte{nil, nil}, [][]byte{records[0].Key, records[0].Value})
	require.Equal(t, [][]byte{{}, {}}, [][]byte{records[1].Key, records[1].Value})
	require.EqualValues(t, 1, records[1].Offset)
	require.WithinDuration(t, time.Now(), records[2].Timestamp, time.Hour)
	records[2].Timestamp = time.Time{}
	require.Equal(t, kafkatest.Record{
		Partition: 2, Key: []byte("k"), Value: []byte("v"),
		Headers: map[string]string{"a": "2"}, RawHeaders: []*sarama.RecordHeader{&headers[0], &headers[1]},
	}, records[2])
	return topic
}

func TestRecordsAreExactOnTheEmbeddedBroker(t *testing.T) {
	requireExactRecords(t, kafkatest.Fake(t, broker.Options{}).Addrs())
}

func TestRecordsAreExactOnApacheKafkaAndSurviveARestart(t *testing.T) {
	t.Parallel()
	cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{})
	require.NoError(t, err)
	defer func() { require.NoError(t, cluster.Close()) }()
	topic := requireExactRecords(t, cluster.Addrs())

	require.NoError(t, cluster.Stop(t.Context(), 0))
	_, err = kafkatest.ReadRecords(t.Context(), cluster.Addrs(), topic)
	require.ErrorIs(t, err, sarama.ErrOutOfBrokers)

	require.NoError(t, cluster.Start(t.Context(), 0))
	require.Eventually(t, func() bool {
		records, err := kafkatest.ReadRecords(t.Context(), cluster.Addrs(), topic)
		return err == nil && len(records) == 3
	}, time.Minute, 20*time.Millisecond)
}
