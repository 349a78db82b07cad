package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

const (
	longestBackoffAfter = 20 // failed attempts
	sampledOneIn        = 10

	insertDueHeads = `
INSERT INTO millrace_outbox (topic, aggregate_key, type, payload, attempts, next_attempt_at)
SELECT 'missing', 'blocked-' || n, $1, $2, $3, now() FROM generate_series(1, $4::int) n`
	countRetriedHeads = `SELECT count(*) FROM millrace_outbox WHERE attempts > $1`
	// Each head becomes so many, which are at random points of the wait that it was given.
	multiplyHeads = `
WITH sampled AS (DELETE FROM millrace_outbox RETURNING *)
INSERT INTO millrace_outbox (topic, aggregate_key, type, payload, attempts, last_error, error_class, next_attempt_at)
SELECT topic, aggregate_key || '-' || n, type, payload, attempts, last_error, error_class, now() + random() * (next_attempt_at - now())
FROM sampled, generate_series(1, $1::int) n`
	selectEffort = `
SELECT (SELECT sum(attempts) FROM millrace_outbox), active_time / 1000 FROM pg_stat_database WHERE datname = current_database()`
)

// blocked is a live workload beside aggregates whose topic does not exist.
type blocked struct {
	live       live
	aggregates int
}

func blockedLayout() layout {
	return liveLayout("A delay is from just before the commit until a consumer has the record. The blocked aggregates are at their\n"+
		"longest backoff: the forwarder refused a tenth as many, and they are at random points of the waits that it set.\n"+
		"CPU is the forwarder's. The database's share is the time that it spent in statements, the writers' too.",
		figure{heading: "failed attempts/s", of: func(s sample) float64 { return s.failedAttempts }},
		figure{heading: "% of a core", decimals: 1, of: func(s sample) float64 { return 100 * s.cpuShare }},
		figure{heading: "database busy %", of: func(s sample) float64 { return 100 * s.databaseShare }},
	)
}

func (b blocked) entry() entry {
	e := b.live.by(millraceForward())
	e.about, e.measure = fmt.Sprintf("%s, %d blocked aggregates", e.about, b.aggregates), b.measure
	return e
}

func (b blocked) measure(ctx context.Context, t *trial) (sample, error) {
	db, err := t.prepareWriting(ctx, millraceForward())
	if err != nil {
		return sample{}, err
	}
	if err := b.block(ctx, t); err != nil {
		return sample{}, fmt.Errorf("block aggregates: %w", err)
	}
	before, err := effortSoFar(ctx, db)
	if err != nil {
		return sample{}, err
	}
	s, err := b.live.run(ctx, t, millraceForward(), db)
	if err != nil {
		return sample{}, err
	}
	after, err := effortSoFar(ctx, db)
	seconds := after.at.Sub(before.at).Seconds()
	s.failedAttempts, s.databaseShare = (after.attempts-before.attempts)/seconds, (after.busySeconds-before.busySeconds)/seconds
	return s, err
}

// block lets the forwarder under test choose the waits, so that the outbox is as that build would leave it in time.
func (b blocked) block(ctx context.Context, t *trial) error {
	db, err := sql.Open("postgres", t.url)
	if err != nil {
		return err
	}
	defer db.Close()
	sampled := max(1, b.aggregates/sampledOneIn)
	if _, err := db.ExecContext(ctx, insertDueHeads, eventType, b.live.events().payload(0), longestBackoffAfter, sampled); err != nil {
		return err
	}
	forwarder, err := launch(ctx, t, millraceForward(), 1)
	if err != nil {
		return err
	}
	err = forwarder.await(ctx, sampled, func() (retried int, err error) {
		err = db.QueryRowContext(ctx, countRetriedHeads, longestBackoffAfter).Scan(&retried)
		return retried, err
	})
	if err != nil {
		return err
	}
	if _, err := forwarder.stop(ctx); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, multiplyHeads, sampledOneIn); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "VACUUM ANALYZE millrace_outbox, millrace_aggregates")
	return errors.Join(err, db.Close(), t.settle(ctx)) // A connection reports its busy time when it ends.
}

type effort struct {
	at                    time.Time
	attempts, busySeconds float64
}

func effortSoFar(ctx context.Context, db *sql.DB) (effort, error) {
	e := effort{at: time.Now()}
	err := db.QueryRowContext(ctx, selectEffort).Scan(&e.attempts, &e.busySeconds)
	return e, err
}
