package kafkatest

import (
	"context"
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

const (
	clusterDefault = -1
	leaderPoll     = 20 * time.Millisecond
)

// CreateTopic creates a topic with the cluster's default number of replicas,
// and returns once every partition's leader answers.
func CreateTopic(ctx context.Context, brokers []string, topic string, partitions int32, configs map[string]string) error {
	client, err := sarama.NewClient(brokers, clientConfig())
	if err != nil {
		return fmt.Errorf("create topic %q: %w", topic, err)
	}
	defer client.Close()
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err != nil {
		return fmt.Errorf("create topic %q: %w", topic, err)
	}
	detail := sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: clusterDefault, ConfigEntries: map[string]*string{}}
	for name, value := range configs {
		detail.ConfigEntries[name] = &value
	}
	if err := admin.CreateTopic(topic, &detail, false); err != nil {
		return fmt.Errorf("create topic %q: %w", topic, err)
	}
	for partition := range partitions {
		if err := awaitLeader(ctx, client, topic, partition); err != nil {
			return err
		}
	}
	return nil
}

func awaitLeader(ctx context.Context, client sarama.Client, topic string, partition int32) error {
	for {
		_, err := client.GetOffset(topic, partition, sarama.OffsetNewest)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(leaderPoll):
		case <-ctx.Done():
			return fmt.Errorf("topic %q, partition %d has no leader: %w", topic, partition, err)
		}
	}
}

// Leader returns the number of the node that leads a partition now.
func Leader(brokers []string, topic string, partition int32) (int, error) {
	client, err := sarama.NewClient(brokers, clientConfig())
	if err != nil {
		return 0, fmt.Errorf("find the leader of topic %q: %w", topic, err)
	}
	defer client.Close()
	leader, err := client.Leader(topic, partition)
	if err != nil {
		return 0, fmt.Errorf("find the leader of topic %q, partition %d: %w", topic, partition, err)
	}
	return int(leader.ID()), nil
}
