package kafkatest

import (
	"errors"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
)

// administer repeats act until it succeeds: a real cluster takes a moment to spread a change.
func administer(t testing.TB, brokers []string, act func(sarama.Client, sarama.ClusterAdmin) error) {
	t.Helper()
	client, err := sarama.NewClient(brokers, clientConfig())
	require.NoError(t, err)
	defer client.Close()
	admin, err := sarama.NewClusterAdminFromClient(client)
	require.NoError(t, err)
	for deadline := time.Now().Add(requestTimeout); ; time.Sleep(leaderPoll) {
		if err = act(client, admin); err == nil || time.Now().After(deadline) {
			break
		}
	}
	require.NoError(t, err)
}

// DeleteTopic deletes a topic. Its name may be taken again at once.
func DeleteTopic(t testing.TB, brokers []string, topic string) {
	t.Helper()
	administer(t, brokers, func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteTopic(topic) })
}

// DeleteRecords deletes a partition's records before an offset, as retention does.
func DeleteRecords(t testing.TB, brokers []string, topic string, partition int32, before int64) {
	t.Helper()
	administer(t, brokers, func(_ sarama.Client, admin sarama.ClusterAdmin) error {
		return admin.DeleteRecords(topic, map[int32]int64{partition: before})
	})
}

// DeleteGroup deletes a group that has no members, as the expiry of its offsets does.
func DeleteGroup(t testing.TB, brokers []string, group string) {
	t.Helper()
	administer(t, brokers, func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteConsumerGroup(group) })
}

// SetOffset commits an offset for a group that has no members, as an operator's tool does.
func SetOffset(t testing.TB, brokers []string, group, topic string, partition int32, offset int64) {
	t.Helper()
	administer(t, brokers, func(client sarama.Client, _ sarama.ClusterAdmin) error {
		coordinator, err := client.Coordinator(group)
		if err != nil {
			return err
		}
		request := &sarama.OffsetCommitRequest{Version: 2, ConsumerGroup: group, ConsumerGroupGeneration: -1, RetentionTime: -1}
		request.AddBlock(topic, partition, offset, 0, "")
		response, err := coordinator.CommitOffset(request)
		if err == nil && !errors.Is(response.Errors[topic][partition], sarama.ErrNoError) {
			return response.Errors[topic][partition]
		}
		return err
	})
}

// Offset returns a group's committed offset, or -1.
func Offset(t testing.TB, brokers []string, group, topic string, partition int32) (offset int64) {
	t.Helper()
	administer(t, brokers, func(_ sarama.Client, admin sarama.ClusterAdmin) error {
		response, err := admin.ListConsumerGroupOffsets(group, map[string][]int32{topic: {partition}})
		if offset = -1; err == nil && response.GetBlock(topic, partition) != nil {
			offset = response.GetBlock(topic, partition).Offset
		}
		return err
	})
	return offset
}

// AddPartitions raises a topic's number of partitions to total.
func AddPartitions(t testing.TB, brokers []string, topic string, total int32) {
	t.Helper()
	administer(t, brokers, func(_ sarama.Client, admin sarama.ClusterAdmin) error {
		return admin.CreatePartitions(topic, total, nil, false)
	})
}
