package main

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace"
)

const (
	consumerName = "bench"
	// A fetch returns at the first record, so this bounds only the wait for a reader to close.
	fetchWait = 100 * time.Millisecond

	createHandled = `CREATE TABLE handled (consumer text, id text, at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (consumer, id))`
	insertHandled = `INSERT INTO handled (consumer, id) VALUES ($1, $2) ON CONFLICT DO NOTHING`
)

// A receiver consumes the trial's topic until the trial ends, and reports each event to see.
type receiver func(ctx context.Context, t *trial, see func(record)) error

// tail reports a record as soon as a plain consumer has it.
func tail(_ context.Context, t *trial, see func(record)) error {
	config := sarama.NewConfig()
	config.Consumer.MaxWaitTime = fetchWait
	consumer, err := sarama.NewConsumer(t.kafka.addrs, config)
	if err != nil {
		return err
	}
	var readers sync.WaitGroup
	t.onClose(func() error {
		readers.Wait()
		return consumer.Close()
	})
	for partition := range int32(partitions) {
		reader, err := consumer.ConsumePartition(t.topic, partition, sarama.OffsetOldest)
		if err != nil {
			return err
		}
		t.onClose(func() error {
			reader.AsyncClose()
			return nil
		})
		readers.Go(func() {
			for m := range reader.Messages() {
				see(recordOf(m))
			}
		})
	}
	return nil
}

// handle reports an event once Client.Handle has committed its effect.
func handle(ctx context.Context, t *trial, see func(record)) error {
	return handleWith(ctx, t, see, millrace.Raise[record])
}

// handleBare reports an event just before its commit, and so pays for no domain event.
func handleBare(ctx context.Context, t *trial, see func(record)) error {
	return handleWith(ctx, t, see, func(_ *millrace.Tx, r record) error {
		see(r)
		return nil
	})
}

func handleWith(ctx context.Context, t *trial, see func(record), report func(*millrace.Tx, record) error) error {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	t.onClose(client.Close)
	millrace.On(client, func(_ context.Context, r record) error {
		see(r)
		return nil
	})
	err = client.Handle(consumerName, t.topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if _, err := tx.ExecContext(ctx, changeAccount, e.Key); err != nil {
			return err
		}
		return report(tx, record{event: event{id: e.ID, key: e.Key, payload: e.Payload}})
	})
	if err == nil {
		t.background(ctx, client.Run)
	}
	return err
}

// handleByHand is the inbox that one would write oneself, in a consumer group.
func handleByHand(ctx context.Context, t *trial, see func(record)) error {
	return handLoop{see: see}.start(ctx, t, false)
}

// handleByHandPrepared also keeps its insert prepared, as Millrace does.
func handleByHandPrepared(ctx context.Context, t *trial, see func(record)) error {
	return handLoop{see: see}.start(ctx, t, true)
}

func (h handLoop) start(ctx context.Context, t *trial, prepare bool) error {
	db, err := t.openPool()
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, createHandled); err != nil {
		return err
	}
	if h.db = db; prepare {
		if h.prepared, err = db.PrepareContext(ctx, insertHandled); err != nil { //nolint:sqlclosecheck // closed with the trial
			return err
		}
		t.onClose(h.prepared.Close)
	}
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Return.Errors = true
	group, err := sarama.NewConsumerGroup(t.kafka.addrs, consumerName+"-"+t.topic, config)
	if err != nil {
		return err
	}
	t.background(ctx, func(ctx context.Context) error {
		return errors.Join(group.Consume(ctx, []string{t.topic}, h), group.Close())
	})
	return nil
}

type handLoop struct {
	db       *sql.DB
	prepared *sql.Stmt
	see      func(record)
}

func (handLoop) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handLoop) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h handLoop) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for m := range claim.Messages() {
		r := recordOf(m)
		if err := h.apply(session.Context(), r); err != nil {
			return err
		}
		h.see(r)
		session.MarkMessage(m, "")
	}
	return nil
}

func (h handLoop) apply(ctx context.Context, r record) error {
	return transact(ctx, h.db, func(tx *sql.Tx) error {
		result, err := h.insert(ctx, tx, r.id)
		if err != nil {
			return err
		}
		if fresh, err := result.RowsAffected(); err != nil || fresh == 0 {
			return err
		}
		_, err = tx.ExecContext(ctx, changeAccount, r.key)
		return err
	})
}

func (h handLoop) insert(ctx context.Context, tx *sql.Tx, id string) (sql.Result, error) {
	if h.prepared == nil {
		return tx.ExecContext(ctx, insertHandled, consumerName, id)
	}
	return tx.StmtContext(ctx, h.prepared).ExecContext(ctx, consumerName, id)
}
