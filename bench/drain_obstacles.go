package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace/millrace"
)

const (
	refusingTopicBytes = 64_000
	sentRowsPerInsert  = 10_000

	insertSentRows = `
WITH RECURSIVE numbers (n) AS (SELECT CAST($1 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < $2)
INSERT INTO millrace_outbox (topic, aggregate_key, type, payload, sent_at)
SELECT $3, CAST($4 AS text) || (n % $5), $6, $7, $8 FROM numbers`
	countFailedRows = `SELECT count(*) FROM millrace_outbox WHERE attempts > 0`
)

// retainSentRows gives the timed aggregates a history.
func (d drain) retainSentRows(ctx context.Context, t *trial) error {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	defer client.Close()
	payload := d.events.at(0).payload
	for first := 0; first < d.retained; first += sentRowsPerInsert {
		now := time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
		_, err := client.DB().ExecContext(ctx, insertSentRows,
			first, min(first+sentRowsPerInsert, d.retained), t.topic, keyPrefix, d.events.aggregates, eventType, payload, now)
		if err != nil {
			return fmt.Errorf("insert sent rows: %w", err)
		}
	}
	return nil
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
	forwarder, err := launch(t, c, 1)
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
