package main

import (
	"context"
	"database/sql"

	"github.com/IBM/sarama"
	"github.com/lib/pq"
)

const (
	createBare = `CREATE TABLE outbox (seq bigserial PRIMARY KEY, id text NOT NULL, key text NOT NULL, payload bytea)`
	insertBare = `INSERT INTO outbox (id, key, payload) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])`
	selectBare = `SELECT seq, id, key, payload FROM outbox WHERE seq > $1 ORDER BY seq LIMIT 1000`
	deleteBare = `DELETE FROM outbox WHERE seq > $1 AND seq <= $2`
)

// ceiling selects, produces in one batch and deletes. It guarantees nothing under a fault,
// a second forwarder or a concurrent writer.
func ceiling() contender {
	return contender{name: "ceiling", load: loadBare, command: func(t *trial, _ int) ([]string, error) {
		return append(t.programs.role("ceiling", t.url, t.topic), t.kafka.addrs...), nil
	}}
}

func loadBare(ctx context.Context, t *trial, series events) error {
	db, err := sql.Open("postgres", t.url)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, createBare); err != nil {
		return err
	}
	for batch := range series.batches() {
		var ids, keys pq.StringArray
		var payloads pq.ByteaArray
		for _, e := range batch {
			ids, keys, payloads = append(ids, e.id), append(keys, e.key), append(payloads, e.payload)
		}
		if _, err := db.ExecContext(ctx, insertBare, ids, keys, payloads); err != nil {
			return err
		}
	}
	return nil
}

func forwardBare(stop context.Context, url, topic string, brokers []string) error {
	ctx := context.WithoutCancel(stop) // The last batch is deleted too.
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	defer db.Close()
	producer, err := sarama.NewSyncProducer(brokers, peerKafkaConfig())
	if err != nil {
		return err
	}
	defer producer.Close()
	for after := int64(0); ; {
		batch, last, err := readBare(ctx, db, topic, after)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			<-stop.Done()
			return nil
		}
		if err := producer.SendMessages(batch); err != nil {
			return err
		}
		if _, err := db.ExecContext(ctx, deleteBare, after, last); err != nil {
			return err
		}
		after = last
	}
}

func readBare(ctx context.Context, db *sql.DB, topic string, after int64) (batch []*sarama.ProducerMessage, last int64, err error) {
	rows, err := db.QueryContext(ctx, selectBare, after)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var id, key, payload []byte
		if err := rows.Scan(&last, &id, &key, &payload); err != nil {
			return nil, 0, err
		}
		batch = append(batch, &sarama.ProducerMessage{
			Topic: topic, Key: sarama.ByteEncoder(key), Value: sarama.ByteEncoder(payload),
			Headers: []sarama.RecordHeader{{Key: []byte(idHeader), Value: id}},
		})
	}
	return batch, last, rows.Err()
}
