package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
)

// ErrNoTopic says that a topic does not exist.
var ErrNoTopic error = sarama.ErrUnknownTopicOrPartition

// Inspector reads a cluster's layout and settings, and changes nothing.
type Inspector struct {
	admin      sarama.ClusterAdmin
	controller int32
}

// Partition is how one partition is kept.
type Partition struct {
	ID               int32
	HasLeader        bool
	Replicas, InSync int
}

// Inspect connects an inspector, which the caller closes.
func (k Cluster) Inspect(ctx context.Context, timeout time.Duration) (*Inspector, error) {
	// Ping names each broker's own error, which the administrative client does not.
	if err := k.Ping(ctx, timeout); err != nil {
		return nil, err
	}
	admin, err := k.admin(ctx, timeout)
	if err != nil {
		return nil, err
	}
	controller, err := admin.Controller()
	if err != nil {
		return nil, errors.Join(err, admin.Close())
	}
	return &Inspector{admin: admin, controller: controller.ID()}, nil
}

// Close ends the connections.
func (i *Inspector) Close() error { return i.admin.Close() }

// Partitions describes a topic. Asking does not create it.
func (i *Inspector) Partitions(topic string) (partitions []Partition, err error) {
	described, err := i.admin.DescribeTopics([]string{topic})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", messaging.ErrUnanswered, err)
	case len(described) != 1:
		return nil, messaging.ErrUnanswered
	case described[0].Err != sarama.ErrNoError:
		return nil, described[0].Err
	}
	for _, p := range described[0].Partitions {
		partitions = append(partitions, Partition{ID: p.ID, HasLeader: p.Leader >= 0, Replicas: len(p.Replicas), InSync: len(p.Isr)})
	}
	return partitions, nil
}

// TopicSettings returns a topic's settings by name.
func (i *Inspector) TopicSettings(topic string) (map[string]string, error) {
	return i.settings(sarama.TopicResource, topic)
}

// BrokerSettings returns one broker's settings by name.
func (i *Inspector) BrokerSettings() (map[string]string, error) {
	return i.settings(sarama.BrokerResource, strconv.Itoa(int(i.controller)))
}

func (i *Inspector) settings(kind sarama.ConfigResourceType, name string) (map[string]string, error) {
	results, err := i.admin.DescribeConfigs([]*sarama.ConfigResource{{Type: kind, Name: name}}, sarama.DescribeConfigsOptions{})
	values := map[string]string{}
	for _, result := range results {
		if result.ErrorCode != sarama.ErrNoError {
			err = result.ErrorCode
		}
		for _, entry := range result.Configs {
			values[entry.Name] = entry.Value
		}
	}
	return values, err
}
