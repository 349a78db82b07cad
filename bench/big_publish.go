package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace"
)

const selectByPosition = `SELECT id, aggregate_key, payload, position FROM millrace_outbox ORDER BY position`

func bigPublishLayout() layout {
	seconds := figure{heading: "seconds", decimals: 2, of: func(s sample) float64 { return s.elapsed.Seconds() }}
	return layout{
		figures: []figure{seconds, rateFigure("events/s")},
		note: "The clock covers the whole Command. Linear time keeps the rate; quadratic time would quarter it.\n" +
			"The outbox held every event once, unchanged, and at rising positions.",
	}
}

// bigPublish times one Publish of many events to one aggregate.
func bigPublish(name string, count int) entry {
	series := events{count: count, aggregates: 1, bytes: 256}
	return entry{name: name, about: series.String(), measure: func(ctx context.Context, t *trial) (sample, error) {
		return measureBigPublish(ctx, t, series)
	}}
}

func measureBigPublish(ctx context.Context, t *trial, series events) (sample, error) {
	if err := t.createDatabase(ctx, false); err != nil {
		return sample{}, err
	}
	client, err := openMillrace(ctx, t)
	if err != nil {
		return sample{}, err
	}
	defer client.Close()
	all := make([]millrace.Event, series.count)
	for number := range all {
		all[number] = series.at(number).forMillrace(t.topic)
	}
	if err := t.settle(ctx); err != nil {
		return sample{}, err
	}
	elapsed, err := t.timed(func() error {
		return client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, all...) })
	})
	if err != nil {
		return sample{}, err
	}
	return sample{events: series.count, elapsed: elapsed}, verifyPositions(ctx, client.DB(), series)
}

func verifyPositions(ctx context.Context, db *sql.DB, series events) error {
	rows, err := db.QueryContext(ctx, selectByPosition)
	if err != nil {
		return err
	}
	defer rows.Close()
	judge := newChecker(series)
	for last, position := 0, 0; rows.Next(); last = position {
		var r record
		if err := rows.Scan(&r.id, &r.key, &r.payload, &position); err != nil {
			return err
		}
		if position <= last {
			return fmt.Errorf("position %d follows %d", position, last)
		}
		if err := judge.see(r); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return judge.finish()
}
