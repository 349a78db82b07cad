package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/kafkatest"
	"github.com/millrace/millrace/internal/netfault"
)

const (
	nodes     = 3
	minInSync = 2
	// probeTopic takes the harness's own records, which must stay out of the history.
	probeTopic   = "probe"
	offsetsTopic = "__consumer_offsets"
)

// kafka is either Apache's cluster or the embedded broker.
type kafka struct {
	cluster  *kafkatest.Cluster
	embedded *broker.Broker
	proxies  []*netfault.Proxy
	// The harness goes direct, so that it is spared the proxies' faults and left out of their counts.
	direct, forRoles []string
}

func (k *kafka) start(ctx context.Context, p profile) (err error) {
	if p.has(apache) {
		err = k.startCluster(ctx)
	} else if k.embedded, err = broker.Start(broker.Options{}); err == nil {
		k.direct, k.forRoles = k.embedded.Addrs(), k.embedded.Addrs()
	}
	if err != nil {
		return err
	}
	return errors.Join(
		kafkatest.CreateTopic(ctx, k.direct, topic, partitions, map[string]string{"message.timestamp.type": "LogAppendTime"}),
		kafkatest.CreateTopic(ctx, k.direct, probeTopic, 1, nil))
}

func (k *kafka) startCluster(ctx context.Context) (err error) {
	k.cluster, err = kafkatest.StartCluster(ctx, kafkatest.ClusterOptions{Nodes: nodes, Proxied: true, Properties: map[string]string{
		// A killed broker cannot register again until its session is over.
		"broker.session.timeout.ms": "4000", "broker.heartbeat.interval.ms": "500",
	}})
	if err != nil {
		return err
	}
	k.direct, k.forRoles = k.cluster.Addrs(), k.cluster.ProxiedAddrs()
	for node := range nodes {
		k.proxies = append(k.proxies, k.cluster.Proxy(node))
	}
	return nil
}

func (k *kafka) close() error {
	if k.embedded != nil {
		k.embedded.Close()
	}
	if k.cluster != nil {
		return k.cluster.Close()
	}
	return nil
}

// ask uses a new client each time, since an old one remembers brokers that have gone.
func (k *kafka) ask(question func(sarama.Client, sarama.ClusterAdmin) error) error {
	cfg := sarama.NewConfig()
	cfg.Net.ReadTimeout = 10 * time.Second
	cfg.Metadata.Retry.Max, cfg.Producer.Retry.Max = 0, 0
	cfg.Producer.RequiredAcks, cfg.Producer.Return.Successes = sarama.WaitForAll, true
	client, err := sarama.NewClient(k.direct, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err != nil {
		return err
	}
	return question(client, admin)
}

// awaitInSync waits until every partition has a leader that answers, and that many replicas in sync.
func (k *kafka) awaitInSync(ctx context.Context, want int) error {
	return await(ctx, fmt.Sprint(want, " replicas in sync"), func() error {
		return k.ask(func(client sarama.Client, _ sarama.ClusterAdmin) error {
			for name, count := range map[string]int32{topic: partitions, probeTopic: 1, offsetsTopic: 1} {
				for partition := range count {
					inSync, syncErr := client.InSyncReplicas(name, partition)
					_, leaderErr := client.GetOffset(name, partition, sarama.OffsetNewest)
					if err := errors.Join(syncErr, leaderErr, expect(len(inSync) >= want)); err != nil {
						return fmt.Errorf("%s/%d: %w", name, partition, err)
					}
				}
			}
			return nil
		})
	})
}

// offsets adds up what the consumers have committed, and what the topic holds.
func (k *kafka) offsets() (committed, end int64, err error) {
	err = k.ask(func(client sarama.Client, admin sarama.ClusterAdmin) error {
		all, err := client.Partitions(topic)
		if err != nil {
			return err
		}
		fetched, err := admin.ListConsumerGroupOffsets(group, map[string][]int32{topic: all})
		if err != nil && !errors.Is(err, sarama.ErrGroupIDNotFound) {
			return err
		}
		for _, partition := range all {
			newest, err := client.GetOffset(topic, partition, sarama.OffsetNewest)
			if err != nil {
				return err
			}
			end += newest
			if fetched != nil && fetched.GetBlock(topic, partition) != nil {
				committed += max(fetched.GetBlock(topic, partition).Offset, 0)
			}
		}
		return nil
	})
	return committed, end, err
}

func partitionOf(key string) (int32, error) {
	return sarama.NewMurmur2Partitioner(topic).Partition(&sarama.ProducerMessage{Key: sarama.StringEncoder(key)}, partitions)
}
