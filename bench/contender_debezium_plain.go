package main

import (
	"context"
	"database/sql"

	"github.com/lib/pq"
)

const (
	plainDebeziumName = "debezium-plain"

	// The table has the name and the columns that the shipped connector reads, and nothing else of Millrace's.
	createPlain = `CREATE TABLE millrace_outbox (
	seq bigserial PRIMARY KEY, position bigint NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT now(),
	id text NOT NULL, topic text NOT NULL, aggregate_key text NOT NULL, type text NOT NULL,
	headers jsonb NOT NULL DEFAULT '{}', payload bytea)`
	insertPlain     = `INSERT INTO millrace_outbox (topic, type, id, aggregate_key, payload) `
	insertOnePlain  = insertPlain + `VALUES ($1, $2, $3, $4, $5)`
	insertManyPlain = insertPlain + `SELECT $1::text, $2::text, * FROM unnest($3::text[], $4::text[], $5::bytea[])`
)

// plainDebezium is debezium on a table with no trigger and one index, whose rows nothing marks.
func plainDebezium(pollMillis, lingerMillis int) contender {
	d := newWarmDebezium(pollMillis, lingerMillis, openPlainOutbox)
	d.tuning["snapshot.mode"] = "no_data" // The shipped snapshot asks which rows are pending.
	return contender{name: plainDebeziumName, load: d.load, start: d.start, writer: plainWriter}
}

func openPlainOutbox(ctx context.Context, t *trial) (outbox, error) {
	db, err := t.openPool()
	if err != nil {
		return outbox{}, err
	}
	_, err = db.ExecContext(ctx, createPlain)
	return outbox{db: db, truncate: "TRUNCATE millrace_outbox", publish: func(ctx context.Context, topic string, series events) error {
		return publishPlain(ctx, db, topic, series)
	}}, err
}

func publishPlain(ctx context.Context, db *sql.DB, topic string, series events) error {
	for batch := range series.batches() {
		var ids, keys pq.StringArray
		var payloads pq.ByteaArray
		for _, e := range batch {
			ids, keys, payloads = append(ids, e.id), append(keys, e.key), append(payloads, e.payload)
		}
		if _, err := db.ExecContext(ctx, insertManyPlain, topic, eventType, ids, keys, payloads); err != nil {
			return err
		}
	}
	return nil
}

func plainWriter(ctx context.Context, t *trial) (writer, error) {
	db, err := t.openPool()
	if err != nil {
		return nil, err
	}
	insert, err := db.PrepareContext(ctx, insertOnePlain)
	if err != nil {
		return nil, err
	}
	t.onClose(insert.Close)
	return func(ctx context.Context, e event, beforeCommit func()) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			defer beforeCommit()
			if _, err := tx.ExecContext(ctx, changeAccount, e.key); err != nil {
				return err
			}
			_, err := tx.StmtContext(ctx, insert).ExecContext(ctx, t.topic, eventType, e.id, e.key, e.payload)
			return err
		})
	}, nil
}
