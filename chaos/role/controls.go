package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	watermillsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/millrace/millrace"
)

// The controls are the usual ways to do without Millrace, which lends them only its pool. Their
// Kafka clients are keyed and wait for all replicas, so that they fail by design and not by setting.

const (
	stockOutbox = "outbox"
	keyMetadata = "partitionkey"
)

func (p posting) messages() []*message.Message {
	messages := make([]*message.Message, len(p.events))
	for n, e := range p.events {
		messages[n] = message.NewMessage(e.ID, e.Payload)
		messages[n].Metadata.Set(keyMetadata, e.Key)
	}
	return messages
}

func (p *process) transact(ctx context.Context, fn func(*sql.Tx) error) error {
	tx, err := p.client.DB().BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (p *process) kafkaPublisher() (*kafka.Publisher, error) {
	cfg := kafka.DefaultSaramaSyncPublisherConfig()
	cfg.Producer.RequiredAcks, cfg.Producer.Partitioner = sarama.WaitForAll, sarama.NewMurmur2Partitioner
	keyed := kafka.NewWithPartitioningMarshaler(func(_ string, m *message.Message) (string, error) {
		return m.Metadata.Get(keyMetadata), nil
	})
	return kafka.NewPublisher(kafka.PublisherConfig{Brokers: p.cfg.Kafka.Brokers, Marshaler: keyed, OverwriteSaramaConfig: cfg}, nil)
}

func (p *process) saveThenPublish(ctx context.Context) error {
	publisher, err := p.kafkaPublisher()
	if err != nil {
		return err
	}
	defer publisher.Close()
	return p.post(ctx, 0, func(ctx context.Context, post posting) error {
		return p.transact(ctx, func(tx *sql.Tx) error { return post.save(ctx, tx, p.name) })
	}, func(_ context.Context, post posting) error {
		return publisher.Publish(topic, post.messages()...)
	})
}

func (p *process) writeStock(ctx context.Context) error {
	return p.post(ctx, 0, func(ctx context.Context, post posting) error {
		return p.transact(ctx, func(tx *sql.Tx) error {
			table, err := watermillsql.NewPublisher(tx, watermillsql.PublisherConfig{SchemaAdapter: watermillsql.DefaultPostgreSQLSchema{}}, nil)
			if err != nil {
				return err
			}
			outbox := forwarder.NewPublisher(table, forwarder.PublisherConfig{ForwarderTopic: stockOutbox})
			if err := outbox.Publish(topic, post.messages()...); err != nil {
				return err
			}
			return post.save(ctx, tx, p.name)
		})
	}, nil)
}

func (p *process) forwardStock(ctx context.Context) error {
	subscriber, err := watermillsql.NewSubscriber(p.client.DB(), watermillsql.SubscriberConfig{
		SchemaAdapter: watermillsql.DefaultPostgreSQLSchema{}, OffsetsAdapter: watermillsql.DefaultPostgreSQLOffsetsAdapter{},
		InitializeSchema: true, PollInterval: p.cfg.Forwarder.Poll,
	}, nil)
	if err != nil {
		return err
	}
	publisher, err := p.kafkaPublisher()
	if err != nil {
		return err
	}
	f, err := forwarder.NewForwarder(subscriber, publisher, watermill.NopLogger{}, forwarder.Config{ForwarderTopic: stockOutbox})
	if err != nil {
		return err
	}
	return f.Run(ctx)
}

func (p *process) consumeStock(ctx context.Context) error {
	return p.route(ctx, p.failOneIn(), (&middleware.Deduplicator{Timeout: time.Second}).Middleware)
}

func (p *process) consumeWithoutInbox(ctx context.Context) error { return p.route(ctx, p.failOneIn()) }

// consumeAndRequeue sends a failed event to the back of its topic, so that the partition flows on. Its
// handler fails often enough that the shortest run has such an event overtaken.
func (p *process) consumeAndRequeue(ctx context.Context) error {
	publisher, err := p.kafkaPublisher()
	if err != nil {
		return err
	}
	defer publisher.Close()
	requeue, err := middleware.PoisonQueue(publisher, topic)
	if err != nil {
		return err
	}
	return p.route(ctx, p.failOneIn()/10, requeue)
}

func (p *process) route(ctx context.Context, failOneIn int64, middlewares ...message.HandlerMiddleware) error {
	cfg := kafka.DefaultSaramaSubscriberConfig()
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: p.cfg.Kafka.Brokers, ConsumerGroup: consumerName + ":" + topic, OverwriteSaramaConfig: cfg, Unmarshaler: kafka.DefaultMarshaler{},
	}, nil)
	if err != nil {
		return err
	}
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	router.AddMiddleware(middlewares...)
	l := &ledger{traps: p.traps, failOneIn: failOneIn}
	router.AddConsumerHandler(consumerName, topic, subscriber, func(m *message.Message) error {
		key, _ := kafka.MessageKeyFromCtx(m.Context())
		m.Metadata.Set(keyMetadata, string(key)) // for a control that sends it again
		e := millrace.Event{ID: m.UUID, Key: string(key), Payload: m.Payload}
		return p.transact(ctx, func(tx *sql.Tx) error { return l.apply(ctx, tx, e, "") })
	})
	return router.Run(ctx)
}
