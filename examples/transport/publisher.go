// Package transport sets up Watermill's own Kafka publisher so that millrace.WithTransport can rely on it.
package transport

import (
	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
)

// PublisherConfig keeps each key in one partition, and waits for all the replicas that are in sync.
func PublisherConfig(brokers []string) kafka.PublisherConfig {
	settings := kafka.DefaultSaramaSyncPublisherConfig()
	settings.Producer.RequiredAcks = sarama.WaitForAll
	keyed := kafka.NewWithPartitioningMarshaler(func(_ string, msg *message.Message) (string, error) {
		return msg.Metadata.Get("partitionkey"), nil
	})
	return kafka.PublisherConfig{Brokers: brokers, Marshaler: keyed, OverwriteSaramaConfig: settings}
}
