package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/netfault"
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
	return errors.Join(k.create(ctx, postings()), k.create(ctx, receipts()), kafkatest.CreateTopic(ctx, k.direct, probeTopic, 1, nil))
}

func (k *kafka) create(ctx context.Context, s stream) error {
	return kafkatest.CreateTopic(ctx, k.direct, s.topic, s.partitions, map[string]string{"message.timestamp.type": "LogAppendTime"})
}

func (k *kafka) startCluster(ctx context.Context) (err error) {
	k.cluster, err = kafkatest.StartCluster(ctx, kafkatest.ClusterOptions{
		Nodes: nodes, Proxied: true,
		// A killed broker cannot register again until its session is over.
		Properties: map[string]string{"broker.session.timeout.ms": "4000", "broker.heartbeat.interval.ms": "500"},
		// These are the likely reason that Kafka 4.4.0's controller can fail over a deleted topic, and let no killed broker return.
		Features: []string{"eligible.leader.replicas.version=0"},
	})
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

// refuse fails that share of the processes' produce requests.
func (k *kafka) refuse(share float64, seed uint64) {
	if k.embedded != nil {
		k.embedded.Refuse(share, seed)
	} else {
		k.cluster.Refuse(share, seed)
	}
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
			for name, count := range map[string]int32{topic: partitions, receipts().topic: receipts().partitions, probeTopic: 1, offsetsTopic: 1} {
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

// A span is what one partition holds, and how far the group has committed that it read.
type span struct{ oldest, committed, end int64 }

// unread also counts a committed offset that is beyond the end, since the group has yet to correct it.
func (s span) unread() int64 {
	if s.oldest == s.end {
		return 0
	}
	return max(s.end-s.committed, s.committed-s.end)
}

func sum(spans []span, of func(span) int64) (total int64) {
	for _, s := range spans {
		total += of(s)
	}
	return total
}

func (k *kafka) spans(of stream) (spans []span, err error) {
	err = k.ask(func(client sarama.Client, admin sarama.ClusterAdmin) error {
		all, err := client.Partitions(of.topic)
		if err != nil {
			return err
		}
		fetched, err := admin.ListConsumerGroupOffsets(of.group, map[string][]int32{of.topic: all})
		if err != nil && !errors.Is(err, sarama.ErrGroupIDNotFound) {
			return err
		}
		spans = make([]span, of.partitions)
		for partition := range of.partitions {
			oldest, oldestErr := client.GetOffset(of.topic, partition, sarama.OffsetOldest)
			end, endErr := client.GetOffset(of.topic, partition, sarama.OffsetNewest)
			if err := errors.Join(oldestErr, endErr); err != nil {
				return err
			}
			spans[partition] = span{oldest: oldest, end: end}
			if fetched != nil && fetched.GetBlock(of.topic, partition) != nil {
				spans[partition].committed = max(fetched.GetBlock(of.topic, partition).Offset, 0)
			}
		}
		return nil
	})
	return spans, err
}

func (k *kafka) unread(of stream) (int64, error) {
	spans, err := k.spans(of)
	return sum(spans, span.unread), err
}

// committed adds up the offsets of the consumers of postings.
func (k *kafka) committed() (int64, error) {
	spans, err := k.spans(postings())
	return sum(spans, func(s span) int64 { return s.committed }), err
}

func partitionOf(key string) (int32, error) {
	return sarama.NewMurmur2Partitioner(topic).Partition(&sarama.ProducerMessage{Key: sarama.StringEncoder(key)}, partitions)
}
