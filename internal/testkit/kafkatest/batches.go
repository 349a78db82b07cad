package kafkatest

import (
	"errors"
	"testing"

	"github.com/IBM/sarama"
)

// Batches returns the record batches in the first 32 MiB of each partition, as they are stored.
func Batches(t testing.TB, brokers []string, topic string) (batches []*sarama.RecordBatch) {
	t.Helper()
	administer(t, brokers, func(client sarama.Client, _ sarama.ClusterAdmin) error {
		batches = nil
		if err := client.RefreshMetadata(topic); err != nil {
			return err
		}
		partitions, err := client.Partitions(topic)
		if err != nil {
			return err
		}
		for _, partition := range partitions {
			more, err := fetchBatches(client, topic, partition)
			if err != nil {
				return err
			}
			batches = append(batches, more...)
		}
		return nil
	})
	return batches
}

func fetchBatches(client sarama.Client, topic string, partition int32) (batches []*sarama.RecordBatch, err error) {
	const most = 32 << 20
	leader, err := client.Leader(topic, partition)
	if err != nil {
		return nil, err
	}
	request := &sarama.FetchRequest{Version: 10, MaxBytes: most, SessionEpoch: -1}
	request.AddBlock(topic, partition, 0, most, -1)
	response, err := leader.Fetch(request)
	if err != nil {
		return nil, err
	}
	block := response.GetBlock(topic, partition)
	if block == nil {
		return nil, sarama.ErrIncompleteResponse
	} else if !errors.Is(block.Err, sarama.ErrNoError) {
		return nil, block.Err
	}
	for _, set := range block.RecordsSet {
		batches = append(batches, set.RecordBatch)
	}
	return batches, nil
}
