package interop_test

import (
	"fmt"
	"testing"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestTheSaramaPartitionerKeepsKeysWhereStockWatermillPutThem(t *testing.T) {
	t.Parallel()
	brokers := kafkatest.Fake(t, broker.Options{}).Addrs()
	ours, theirs := kafkatest.Topic(t, brokers, 7), kafkatest.Topic(t, brokers, 7)
	stock, err := sarama.NewSyncProducer(brokers, kafka.DefaultSaramaSyncPublisherConfig())
	require.NoError(t, err)
	defer stock.Close()
	s := startService(t, ours, fmt.Sprintf("brokers: [%q], partitioner: sarama", brokers[0]))

	want, got := map[string]int32{}, map[string]int32{}
	for i := range 20 {
		key := fmt.Sprint("prêt-", i*i*i)
		want[key], _, err = stock.SendMessage(&sarama.ProducerMessage{Topic: theirs, Key: sarama.StringEncoder(key)})
		require.NoError(t, err)
		s.publish(key, "opened")
	}
	for range want {
		s.requireHandled("opened")
	}

	for _, record := range kafkatest.Records(t, brokers, ours) {
		got[string(record.Key)] = record.Partition
	}
	require.Equal(t, want, got)
}
