package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// faultTime is how long a server stays down or misbehaves.
const faultTime = 3 * time.Second

func clusterFaults() []fault {
	onWhole := func(name string, length time.Duration, inject func(context.Context, *strike) (string, error)) fault {
		return fault{name: name, lane: kafkaLane, needs: apache, length: length, inject: func(ctx context.Context, s *strike) (string, error) {
			if err := s.kafka.awaitInSync(ctx, nodes); err != nil {
				return "", err
			}
			evidence, err := inject(ctx, s)
			if err != nil {
				return "", err
			}
			return evidence, s.kafka.awaitInSync(ctx, minInSync)
		}}
	}
	return []fault{
		onWhole("kafka-leader-kill", 12*time.Second, killLeader),
		onWhole("kafka-rolling-restart", 30*time.Second, restartInTurn),
		onWhole("kafka-cluster-down", 22*time.Second, killCluster),
		onWhole("kafka-too-few-replicas", 14*time.Second, starveOfReplicas),
		{name: "offsets-reset", lane: kafkaLane, length: 5 * time.Second, replays: true, inject: resetOffsets},
	}
}

func killLeader(ctx context.Context, s *strike) (string, error) {
	partition := int32(s.pick % partitions)
	leader, err := kafkatest.Leader(s.kafka.direct, topic, partition)
	if err != nil {
		return "", err
	}
	s.kafka.cluster.Kill(leader)
	var heir int
	err = await(ctx, "a new leader", func() (err error) {
		heir, err = kafkatest.Leader(s.kafka.direct, topic, partition)
		return errors.Join(err, expect(heir != leader))
	})
	return fmt.Sprintf("partition %d passed from broker %d to %d", partition, leader, heir), errors.Join(err, s.kafka.cluster.Start(ctx, leader))
}

func restartInTurn(ctx context.Context, s *strike) (string, error) {
	for turn := range nodes {
		node := (int(s.pick%nodes) + turn) % nodes
		if err := s.kafka.awaitInSync(ctx, nodes); err != nil {
			return "", err
		}
		// Start fails for a node that still runs.
		if err := errors.Join(s.kafka.cluster.Stop(ctx, node), s.kafka.cluster.Start(ctx, node)); err != nil {
			return "", err
		}
	}
	return fmt.Sprint(nodes, " brokers exited and came back"), nil
}

func killCluster(ctx context.Context, s *strike) (string, error) {
	for node := range nodes {
		s.kafka.cluster.Kill(node)
	}
	s.outage(ctx, s.kafka.proxies...)
	if _, err := s.kafka.committed(); err == nil {
		return "", errors.New("the cluster still answers")
	}
	var starts errgroup.Group
	for node := range nodes {
		starts.Go(func() error { return s.kafka.cluster.Start(ctx, node) })
	}
	return "no broker answered", starts.Wait()
}

// starveOfReplicas stops one broker and asks for three in sync. Stopping two would end the
// controllers' quorum, and then nobody could shrink the in-sync set.
func starveOfReplicas(ctx context.Context, s *strike) (string, error) {
	node := int(s.pick % nodes)
	if err := errors.Join(s.kafka.requireInSync(ctx, nodes), s.kafka.cluster.Stop(ctx, node)); err != nil {
		return "", err
	}
	err := await(ctx, "Kafka to refuse a record", func() error {
		if err := s.kafka.ask(produceProbe); !errors.Is(err, sarama.ErrNotEnoughReplicas) {
			return errors.Join(errNotYet, err)
		}
		return nil
	})
	s.outage(ctx, s.kafka.proxies...)
	return "Kafka answered NOT_ENOUGH_REPLICAS", errors.Join(err, s.kafka.requireInSync(ctx, minInSync), s.kafka.cluster.Start(ctx, node))
}

func (k *kafka) requireInSync(ctx context.Context, count int) error {
	value := strconv.Itoa(count)
	change := map[string]sarama.IncrementalAlterConfigsEntry{"min.insync.replicas": {Operation: sarama.IncrementalAlterConfigsOperationSet, Value: &value}}
	return await(ctx, "min.insync.replicas to change", func() error {
		return k.ask(func(_ sarama.Client, admin sarama.ClusterAdmin) error {
			return errors.Join(
				admin.IncrementalAlterConfig(sarama.TopicResource, topic, change, false),
				admin.IncrementalAlterConfig(sarama.TopicResource, probeTopic, change, false))
		})
	})
}

func produceProbe(client sarama.Client, _ sarama.ClusterAdmin) error {
	producer, err := sarama.NewSyncProducerFromClient(client)
	if err != nil {
		return err
	}
	defer producer.Close()
	_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: probeTopic})
	return err
}

func resetOffsets(ctx context.Context, s *strike) (string, error) {
	var before int64
	err := await(ctx, "a committed offset", func() (err error) {
		before, err = s.kafka.committed()
		return errors.Join(err, expect(before > 0))
	})
	if err := errors.Join(err, s.fleet.stopAll(ctx, consumer)); err != nil {
		return "", err
	}
	err = await(ctx, "the offsets to go", func() error {
		deleteErr := s.kafka.ask(func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteConsumerGroup(group) })
		if after, err := s.kafka.committed(); err != nil || after > 0 {
			return errors.Join(errNotYet, deleteErr, err)
		}
		return nil
	})
	return fmt.Sprintf("consumers were set back by at least %d records", before), errors.Join(err, s.fleet.startAll(ctx, consumer))
}
