package main

import (
	"context"
	"database/sql"

	"github.com/IBM/sarama"
)

const (
	bareName = "bare"

	selectBare = `SELECT seq, id, aggregate_key, payload FROM millrace_outbox WHERE seq > $1 ORDER BY seq LIMIT 4096`
	markBare   = `UPDATE millrace_outbox SET sent_at = now() WHERE seq > $1 AND seq <= $2
		AND (SELECT set_config('synchronous_commit', 'off', true) = 'off')`
)

// bare reads Millrace's outbox, produces a batch and marks its rows as sent. Its records have only
// the id for a header. As Millrace does, it reads by a prepared statement, and does not wait for its
// marks to reach the disk. It guarantees nothing under a fault, a second forwarder or a concurrent writer.
func bare() contender {
	return contender{name: bareName, load: loadMillrace, command: func(t *trial, _ int) ([]string, error) {
		return append(t.programs.role(bareName, t.url, t.topic), t.kafka.addrs...), nil
	}}
}

func forwardBare(stop context.Context, url, topic string, brokers []string) error {
	ctx := context.WithoutCancel(stop) // The last batch is marked too.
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
	read, err := db.PrepareContext(ctx, selectBare)
	if err != nil {
		return err
	}
	defer read.Close()
	for after := int64(0); ; {
		batch, last, err := readBare(ctx, read, topic, after)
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
		if _, err := db.ExecContext(ctx, markBare, after, last); err != nil {
			return err
		}
		after = last
	}
}

func readBare(ctx context.Context, read *sql.Stmt, topic string, after int64) (batch []*sarama.ProducerMessage, last int64, err error) {
	rows, err := read.QueryContext(ctx, after)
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
