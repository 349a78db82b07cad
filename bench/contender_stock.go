package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	watermillsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"
)

const (
	stockName   = "stock"
	stockOutbox = "outbox"
	stockKey    = "partitionkey"
	stockBatch  = 1000
	stockPoll   = 10 * time.Millisecond
)

// stock is Watermill's forwarder on watermill-sql's default PostgreSQL schema, tuned.
func stock() contender {
	return contender{name: stockName, load: loadStock, writer: stockWriter, command: func(t *trial, _ int) ([]string, error) {
		return append(t.programs.role("stock", t.url), t.kafka.addrs...), nil
	}}
}

func stockSubscriber(db *sql.DB, log watermill.LoggerAdapter) (*watermillsql.Subscriber, error) {
	return watermillsql.NewSubscriber(db, watermillsql.SubscriberConfig{
		SchemaAdapter:  watermillsql.DefaultPostgreSQLSchema{SubscribeBatchSize: stockBatch},
		OffsetsAdapter: watermillsql.DefaultPostgreSQLOffsetsAdapter{},
		PollInterval:   stockPoll,
	}, log)
}

func loadStock(_ context.Context, t *trial, series events) error {
	db, err := sql.Open("postgres", t.url)
	if err != nil {
		return err
	}
	defer db.Close()
	subscriber, err := stockSubscriber(db, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(subscriber.SubscribeInitialize(stockOutbox), subscriber.Close()); err != nil {
		return err
	}
	for batch := range series.batches() {
		if err := publishStock(db, t.topic, batch...); err != nil {
			return err
		}
	}
	return nil
}

func publishStock(to watermillsql.ContextExecutor, topic string, batch ...event) error {
	table, err := watermillsql.NewPublisher(to, watermillsql.PublisherConfig{SchemaAdapter: watermillsql.DefaultPostgreSQLSchema{}}, nil)
	if err != nil {
		return err
	}
	messages := make([]*message.Message, len(batch))
	for i, e := range batch {
		messages[i] = message.NewMessage(e.id, e.payload)
		messages[i].Metadata = message.Metadata{stockKey: e.key, "type": eventType}
	}
	return forwarder.NewPublisher(table, forwarder.PublisherConfig{ForwarderTopic: stockOutbox}).Publish(topic, messages...)
}

// preparedTx runs the one statement that stock's publisher sends, which is already prepared.
type preparedTx struct {
	*sql.Tx
	query  string
	insert *sql.Stmt
}

func (p preparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if query != p.query {
		return nil, fmt.Errorf("stock sent a statement that is not prepared: %s", query)
	}
	return p.StmtContext(ctx, p.insert).ExecContext(ctx, args...)
}

// stockAsDocumented prepares nothing, like the examples of Watermill's forwarder.
func stockAsDocumented() contender {
	c := stock()
	c.writer = func(_ context.Context, t *trial) (writer, error) {
		db, err := t.openPool()
		return func(ctx context.Context, e event, beforeCommit func()) error {
			return transact(ctx, db, func(tx *sql.Tx) error {
				defer beforeCommit()
				if _, err := tx.ExecContext(ctx, changeAccount, e.key); err != nil {
					return err
				}
				return publishStock(tx, t.topic, e)
			})
		}, err
	}
	return c
}

// stockWriter keeps both of its statements prepared, as Millrace does.
func stockWriter(ctx context.Context, t *trial) (writer, error) {
	db, err := t.openPool()
	if err != nil {
		return nil, err
	}
	one, err := watermillsql.DefaultPostgreSQLSchema{}.InsertQuery(stockOutbox, message.Messages{message.NewMessage("", nil)})
	if err != nil {
		return nil, err
	}
	insert, err := db.PrepareContext(ctx, one.Query)
	if err != nil {
		return nil, err
	}
	t.onClose(insert.Close)
	change, err := db.PrepareContext(ctx, changeAccount)
	if err != nil {
		return nil, err
	}
	t.onClose(change.Close)
	return func(ctx context.Context, e event, beforeCommit func()) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			defer beforeCommit()
			if _, err := tx.StmtContext(ctx, change).ExecContext(ctx, e.key); err != nil {
				return err
			}
			return publishStock(preparedTx{Tx: tx, query: one.Query, insert: insert}, t.topic, e)
		})
	}, nil
}

func forwardStock(ctx context.Context, url string, brokers []string) error {
	log := watermill.NewStdLogger(false, false)
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	defer db.Close()
	subscriber, err := stockSubscriber(db, log)
	if err != nil {
		return err
	}
	keyed := kafka.NewWithPartitioningMarshaler(func(_ string, m *message.Message) (string, error) {
		return m.Metadata.Get(stockKey), nil
	})
	publisher, err := kafka.NewPublisher(kafka.PublisherConfig{Brokers: brokers, Marshaler: keyed, OverwriteSaramaConfig: peerKafkaConfig()}, log)
	if err != nil {
		return err
	}
	defer publisher.Close()
	f, err := forwarder.NewForwarder(subscriber, publisher, log, forwarder.Config{ForwarderTopic: stockOutbox})
	if err != nil {
		return err
	}
	return f.Run(ctx)
}
