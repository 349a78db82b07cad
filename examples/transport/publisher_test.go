package transport

import (
	"testing"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// keySentThrough returns the key that Kafka holds for an event of the aggregate "loan-1".
func keySentThrough(t *testing.T, configure func(brokers []string) kafka.PublisherConfig) string {
	t.Helper()
	brokers := kafkatest.Fake(t, broker.Options{}).Addrs()
	cluster, err := sarama.NewClusterAdmin(brokers, nil)
	require.NoError(t, err)
	defer cluster.Close()
	require.NoError(t, cluster.CreateTopic("loans", &sarama.TopicDetail{NumPartitions: 2, ReplicationFactor: 1}, false))
	publisher, err := kafka.NewPublisher(configure(brokers), nil)
	require.NoError(t, err)
	defer publisher.Close()

	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = "lending", dbtest.SQLite(t)
	client, err := millrace.Open(t.Context(), cfg, millrace.WithTransport(publisher, nil))
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.Migrate(t.Context()))
	service := rig.Around(t, client)
	service.Publish(rig.Event("loan-1", "1"))
	defer service.Start()()
	service.AwaitCount(0, rig.PendingRows)
	return string(kafkatest.Records(t, brokers, "loans")[0].Key)
}

func TestAPlainPublisherSetsNoKeyAndWaitsOnlyForTheLeader(t *testing.T) {
	t.Parallel()
	require.Equal(t, sarama.WaitForLocal, kafka.DefaultSaramaSyncPublisherConfig().Producer.RequiredAcks)
	require.Empty(t, keySentThrough(t, func(brokers []string) kafka.PublisherConfig {
		return kafka.PublisherConfig{Brokers: brokers, Marshaler: kafka.DefaultMarshaler{}}
	}))
}

func TestTheMendedPublisherSetsTheKey(t *testing.T) {
	t.Parallel()
	require.Equal(t, "loan-1", keySentThrough(t, PublisherConfig))
}
