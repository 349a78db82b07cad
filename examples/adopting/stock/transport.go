package main

import (
	"database/sql"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	wsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"
)

const outboxTopic = "forwarder_topic"

func newOutboxPublisher(tx *sql.Tx) message.Publisher {
	table := must(wsql.NewPublisher(tx, wsql.PublisherConfig{SchemaAdapter: wsql.DefaultPostgreSQLSchema{}}, nil))
	return forwarder.NewPublisher(table, forwarder.PublisherConfig{ForwarderTopic: outboxTopic})
}

// addForwarder creates the outbox's tables, and has router send their messages to Kafka.
func addForwarder(router *message.Router, db *sql.DB, brokers []string) {
	outbox := must(wsql.NewSubscriber(db, wsql.SubscriberConfig{
		SchemaAdapter: wsql.DefaultPostgreSQLSchema{}, OffsetsAdapter: wsql.DefaultPostgreSQLOffsetsAdapter{},
	}, router.Logger()))
	check(outbox.SubscribeInitialize(outboxTopic))
	settings := kafka.DefaultSaramaSyncPublisherConfig()
	settings.Producer.RequiredAcks = sarama.WaitForAll
	publisher := must(kafka.NewPublisher(kafka.PublisherConfig{
		Brokers: brokers, Marshaler: kafka.NewWithPartitioningMarshaler(partitionKey), OverwriteSaramaConfig: settings,
	}, router.Logger()))
	must(forwarder.NewForwarder(outbox, publisher, router.Logger(), forwarder.Config{ForwarderTopic: outboxTopic, Router: router}))
}

func newKafkaSubscriber(brokers []string, group string, logger watermill.LoggerAdapter) (message.Subscriber, error) {
	settings := kafka.DefaultSaramaSubscriberConfig()
	settings.Consumer.Offsets.Initial = sarama.OffsetOldest
	return kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: brokers, ConsumerGroup: group, Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: settings,
	}, logger)
}
