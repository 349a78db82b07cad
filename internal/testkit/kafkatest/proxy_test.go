package kafkatest_test

import (
	"strconv"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestRefusedRequestsAppendNothingAndLostAcksDo(t *testing.T) {
	t.Parallel()
	cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{Proxied: true})
	require.NoError(t, err)
	defer func() { require.NoError(t, cluster.Close()) }()
	topic := kafkatest.Topic(t, cluster.Addrs(), 1)
	leader, err := kafkatest.Leader(cluster.Addrs(), topic, 0)
	require.NoError(t, err)
	require.Zero(t, cluster.Proxy(leader).Counts().Attempts)
	cluster.Refuse(0.7, 1)
	cluster.LoseAcks(0.5, 2)

	var appended []string
	outcomes := map[error]int{}
	for _, version := range []sarama.KafkaVersion{sarama.V2_1_0_0, sarama.MaxVersion} {
		config := sarama.NewConfig()
		config.Version, config.Producer.Return.Successes, config.Producer.Retry.Max = version, true, 0
		producer, err := sarama.NewSyncProducer(cluster.ProxiedAddrs(), config)
		require.NoError(t, err)
		for i := range 50 {
			value := strconv.Itoa(i)
			_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
			outcomes[err]++
			if err != sarama.ErrNotEnoughReplicas { //nolint:errorlint // It is the map's key too.
				appended = append(appended, value)
			}
		}
		require.NoError(t, producer.Close())
	}

	require.Len(t, outcomes, 3, "success, refusal and lost acknowledgement")
	require.InDelta(t, 70, outcomes[sarama.ErrNotEnoughReplicas], 10)
	require.Equal(t, kafkatest.ProduceFaults{
		Refused: outcomes[sarama.ErrNotEnoughReplicas], LostAcks: outcomes[sarama.ErrRequestTimedOut],
	}, cluster.Faults())
	var held []string
	for _, record := range kafkatest.Records(t, cluster.Addrs(), topic) {
		held = append(held, string(record.Value))
	}
	require.Equal(t, appended, held)
}
