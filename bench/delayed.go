package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lib/pq"
)

const (
	insertDeadlines = `
INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, payload, created_at, due_at)
SELECT 'deadline-' || lpad(n::text, 12, '0'), $1, $2::text || n, $3, '{}', '{}', now(), now() + interval '1 day' + n * interval '1 second'
FROM generate_series(1, $4::int) n`
	insertDue = `
INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, payload, created_at, due_at)
SELECT id, $1, key, $2, '{}', payload, $3, $3
FROM unnest($4::text[], $5::text[], $6::bytea[]) WITH ORDINALITY AS listed (id, key, payload, n) ORDER BY n`
)

// loadDeadlines stores delayed events that fall due from tomorrow on. They share the trial's
// topic, so one that leaves early fails a drain's check.
func loadDeadlines(ctx context.Context, t *trial, count int) error {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.DB().ExecContext(ctx, insertDeadlines, t.topic, keyPrefix, eventType, count); err != nil {
		return fmt.Errorf("insert deadlines: %w", err)
	}
	// Autovacuum would have been over rows that have waited.
	_, err = client.DB().ExecContext(ctx, "VACUUM ANALYZE millrace_delayed")
	return err
}

// loadDue stores a series as delayed events that are all due at one instant, which has come.
func loadDue(ctx context.Context, t *trial, series events) error {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	defer client.Close()
	due := time.Now()
	for batch := range series.batches() {
		var (
			ids, keys pq.StringArray
			payloads  pq.ByteaArray
		)
		for _, e := range batch {
			ids, keys, payloads = append(ids, e.id), append(keys, e.key), append(payloads, e.payload)
		}
		if _, err := client.DB().ExecContext(ctx, insertDue, t.topic, eventType, due, ids, keys, payloads); err != nil {
			return fmt.Errorf("insert due events: %w", err)
		}
	}
	_, err = client.DB().ExecContext(ctx, "VACUUM ANALYZE millrace_delayed")
	return err
}

// fallingDue times d's events from the table of delayed events to the broker.
func fallingDue(d drain) entry {
	c := millraceForward()
	c.load = loadDue
	return d.by(c)
}

// publishingLive times d's events from their publishing to the broker, with a forwarder at work meanwhile.
func publishingLive(d drain) entry {
	return d.by(contender{
		name: millraceName,
		load: func(ctx context.Context, t *trial, _ events) error {
			return loadMillrace(ctx, t, events{aggregates: 1, bytes: 1}) // only the tables
		},
		start: func(ctx context.Context, t *trial) (running, error) {
			client, err := openMillrace(ctx, t)
			if err != nil {
				return nil, err
			}
			defer client.Close()
			forwarder, err := launch(ctx, t, millraceForward(), 1)
			if err != nil {
				return nil, err
			}
			return forwarder, publish(ctx, client, t.topic, d.events)
		},
	})
}
