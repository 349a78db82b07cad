package main

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"

	"github.com/millrace/millrace"
)

const (
	refusingTopicBytes = 64_000

	insertFirstSentRows = `
INSERT INTO millrace_outbox (topic, aggregate_key, type, payload, sent_at)
SELECT $1, $2::text || n, $3, $4, now() FROM generate_series(0, $5::int - 1) n`
	// This does the trigger's work for all rows at once. The lateral join interleaves the aggregates.
	repeatSentRows = `
SET LOCAL session_replication_role = replica;
WITH firsts AS MATERIALIZED (SELECT * FROM millrace_outbox)
INSERT INTO millrace_outbox (seq, lane, position, created_at, sent_at, id, size, topic, aggregate_key, type, headers, payload)
SELECT nextval('millrace_outbox_seq'), lane, turn, clock_timestamp(), clock_timestamp(), gen_random_uuid(),
	size, topic, aggregate_key, type, headers, payload
FROM generate_series(2, %[1]d) turn, LATERAL (SELECT * FROM firsts WHERE turn > 0 OFFSET 0) each_aggregate;
UPDATE millrace_aggregates SET position = %[1]d`

	countFailedRows = `SELECT count(*) FROM millrace_outbox WHERE attempts > 0`
)

// retainSentRows gives the timed aggregates a history.
func (d drain) retainSentRows(ctx context.Context, t *trial) error {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	defer client.Close()
	aggregates := d.events.aggregates
	turns := max(1, d.retained/aggregates)
	err = transact(ctx, client.DB(), func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, insertFirstSentRows, t.topic, keyPrefix, eventType, d.events.at(0).payload, aggregates); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf(repeatSentRows, turns))
		return err
	})
	if err != nil {
		return fmt.Errorf("insert sent rows: %w", err)
	}
	// Autovacuum would have been over so long a history.
	_, err = client.DB().ExecContext(ctx, "VACUUM ANALYZE")
	return err
}

// blockAggregates publishes events that are too large for their topic, with rows behind them,
// and runs a forwarder until each has been refused.
func (d drain) blockAggregates(ctx context.Context, t *trial, c contender) error {
	topic := refusingTopic(t)
	if err := t.createTopic(ctx, topic, map[string]string{"max.message.bytes": strconv.Itoa(refusingTopicBytes)}); err != nil {
		return err
	}
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	defer client.Close()
	heads := events{count: d.refused, aggregates: d.refused, bytes: 2 * refusingTopicBytes}
	behind := events{count: d.waiting, aggregates: d.refused, bytes: d.events.bytes}
	for _, series := range []events{heads, behind} {
		if err := publish(ctx, client, topic, series); err != nil {
			return err
		}
	}
	return forwardUntilRefused(ctx, t, c, client, d.refused)
}

func forwardUntilRefused(ctx context.Context, t *trial, c contender, client *millrace.Client, heads int) error {
	forwarder, err := launch(ctx, t, c, 1)
	if err != nil {
		return err
	}
	err = forwarder.await(ctx, heads, func() (failed int, err error) {
		err = client.DB().QueryRowContext(ctx, countFailedRows).Scan(&failed)
		return failed, err
	})
	if err != nil {
		return fmt.Errorf("wait for refusals: %w", err)
	}
	_, err = forwarder.stop(ctx)
	return err
}

func verifyStillBlocked(t *trial) error {
	arrived, err := t.kafka.count(refusingTopic(t))
	if arrived > 0 {
		return fmt.Errorf("%d events of blocked aggregates reached the broker", arrived)
	}
	return err
}

func refusingTopic(t *trial) string { return t.topic + "-refusing" }
