package kafka

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/millrace/millrace/internal/config"
)

func TestATopicThatWeCreateKeepsWhatItAcknowledges(t *testing.T) {
	brokers, err := kfake.NewCluster(kfake.NumBrokers(3))
	require.NoError(t, err)
	defer brokers.Close()
	for topic, c := range map[string]struct {
		replicas int
		inSync   string
	}{"alone": {1, "1"}, "paired": {2, "2"}, "usual": {3, "2"}} {
		cluster := NewCluster("lending", config.Kafka{Brokers: brokers.ListenAddrs(), CreateTopics: config.TopicLayout{Partitions: 1, Replicas: c.replicas}})
		require.NoError(t, cluster.EnsureTopic(t.Context(), topic, patience))
		inspector, err := cluster.Inspect(t.Context(), patience)
		require.NoError(t, err)
		settings, err := inspector.TopicSettings(topic)
		require.NoError(t, inspector.Close())
		require.NoError(t, err)
		require.Subset(t, settings, map[string]string{"min.insync.replicas": c.inSync, UncleanElection: "false"})
	}
}
