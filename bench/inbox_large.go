package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	usualInboxRows = 20_000_000
	emptyName      = "empty"
)

// emptyInbox keeps the effects and any vacuum out of the WAL, which would make both figures alike.
const emptyInbox = `ALTER TABLE effects SET UNLOGGED; TRUNCATE millrace_inbox; ALTER TABLE millrace_inbox SET (autovacuum_enabled = false)`

// fillInbox adds the rows of the events from $1 to $2 of $3. They came before the first that is measured, and within the retention.
const fillInbox = `INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
SELECT millrace_inbox_key(sha256(int8send(n)), id), $4, $5, id, now() - interval '29 days' * (1 - n / $3::float8), false, int8send(n % $6)
FROM (SELECT n, overlay(lpad(to_hex($7::bigint - ($3::bigint - n + 1) * $8), 12, '0') PLACING '-' FROM 9 FOR 0) || '-7000-8000-' || lpad(n::text, 12, '0') AS id
	FROM (SELECT generate_series($1::bigint, $2::bigint) AS n) numbers OFFSET 0) ids`

func largeInboxWorkloads(n scaled, rows int) []workload {
	aggregates := max(2, n(10_000))
	b := backlog{events: events{count: aggregates + n(200_000), aggregates: aggregates, bytes: 256}}
	return []workload{{
		name: "large-inbox", about: "The WAL that an event writes when the inbox is large; one round",
		broker: brokerSpec{apache: true},
		once:   true,
		layout: layout{
			figures: []figure{{heading: "WAL bytes/event", of: sample.walPerEvent, peers: []string{emptyName}}},
			note: "The WAL is all that the server writes from a checkpoint on, but for the effects. Each aggregate's first event comes before that.\n" +
				consumersChecked,
		},
		entries: []entry{inboxOfSize(millraceName, n(rows), b), inboxOfSize(emptyName, 0, b)},
	}}
}

func inboxOfSize(name string, rows int, b backlog) entry {
	c, firsts := consumer{style: styleHandleBatch}, b.events
	firsts.count = firsts.aggregates
	return entry{name: name, about: fmt.Sprintf("%s; %s; %d rows", b, c, rows), measure: func(ctx context.Context, t *trial) (sample, error) {
		table, err := b.prepare(ctx, t)
		if err != nil {
			return sample{}, err
		}
		if _, err := b.walOfConsuming(ctx, t, c, table, 0, firsts); err != nil {
			return sample{}, err
		}
		if err := t.fillInbox(ctx, table, rows, b.events.aggregates); err != nil {
			return sample{}, fmt.Errorf("fill the inbox: %w", err)
		}
		return b.walOfConsuming(ctx, t, c, table, firsts.count, b.events)
	}}
}

// walOfConsuming sends and consumes the events of all from first on. Starting a consumer makes a checkpoint.
func (b backlog) walOfConsuming(ctx context.Context, t *trial, c consumer, table effects, first int, all events) (sample, error) {
	if err := b.produce(ctx, t, first, all.count); err != nil {
		return sample{}, err
	}
	process, err := c.start(ctx, t, table)
	if err != nil {
		return sample{}, err
	}
	started := time.Now()
	var checkpoint string
	if err := table.db.QueryRowContext(ctx, "SELECT redo_lsn::text FROM pg_control_checkpoint()").Scan(&checkpoint); err != nil {
		return sample{}, err
	}
	s, err := finishConsuming(ctx, fleet{process}, table, all)
	if err != nil {
		return sample{}, err
	}
	s.events, s.elapsed = s.events-first, time.Since(started)
	err = table.db.QueryRowContext(ctx, "SELECT (pg_current_wal_insert_lsn() - $1::pg_lsn)::bigint", checkpoint).Scan(&s.walBytes)
	return s, err
}

// fillInbox leaves the indexes in place, so that they grow as they do in use. Two sessions each fill half of the time.
func (t *trial) fillInbox(ctx context.Context, in effects, rows, aggregates int) error {
	if _, err := in.db.ExecContext(ctx, emptyInbox); err != nil {
		return err
	}
	var halves errgroup.Group
	for _, half := range [][2]int{{1, rows / 2}, {rows/2 + 1, rows}} {
		halves.Go(func() error {
			_, err := in.db.ExecContext(ctx, fillInbox, half[0], half[1], max(rows, 1), consumerName, t.topic, aggregates, int64(firstIDTime), idInterval)
			return err
		})
	}
	return halves.Wait()
}
