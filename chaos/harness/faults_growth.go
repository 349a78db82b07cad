package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// grownPartitions adds only one, which stays empty. With more, a consumer could get none but empty ones, and no fault could reach its handler.
const grownPartitions = partitions + 1

func growthFaults() []fault {
	return []fault{{name: "partition-added", lane: kafkaLane, length: downtime, once: true, inject: addPartition}}
}

// addPartition changes where most keys hash to. Every account has its partition by then, and the checker rejects any that moves.
func addPartition(ctx context.Context, s *strike) (string, error) {
	err := awaitEmpty(ctx, "every account to have an event in Kafka", func() (int64, error) {
		seen, err := s.db.count(ctx, "SELECT count(DISTINCT account) FROM effects")
		return accounts - seen, err
	})
	if err != nil {
		return "", err
	}
	err = s.kafka.ask(func(_ sarama.Client, admin sarama.ClusterAdmin) error {
		return admin.CreatePartitions(topic, grownPartitions, nil, false)
	})
	if err != nil {
		return "", err
	}
	err = await(ctx, "the new partition to have a leader", func() error {
		return s.kafka.ask(func(client sarama.Client, _ sarama.ClusterAdmin) error {
			_, err := client.GetOffset(topic, grownPartitions-1, sarama.OffsetNewest)
			return err
		})
	})
	// One forwarder learns the new count now, while the others go on with the old.
	_, restartErr := terminate(ctx, s, s.fleet.running(forwarder)[1])
	return fmt.Sprintf("the topic grew from %d to %d partitions", partitions, grownPartitions), errors.Join(err, restartErr)
}
