package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// An inbox times a consumer on a topic that Millrace has filled.
type inbox struct{ events events }

func inboxLayout() layout {
	return layout{
		figures: []figure{rateFigure("events/s")},
		note: "The clock runs from the first effect to the last. An effect is one state row.\n" +
			"All are consumer groups in the benchmark's process, with one event in flight for each partition,\n" +
			"lib/pq and a pool of the same size. Every event took effect once, unchanged and in order.",
	}
}

func (i inbox) by(name string, receive receiver) entry {
	measure := func(ctx context.Context, t *trial) (sample, error) { return i.measure(ctx, t, receive) }
	return entry{name: name, about: i.events.String(), measure: measure}
}

func (i inbox) measure(ctx context.Context, t *trial, receive receiver) (sample, error) {
	if _, err := (drain{events: i.events}).measure(ctx, t, millraceForward()); err != nil {
		return sample{}, fmt.Errorf("fill the topic: %w", err)
	}
	db, err := t.createAccounts(ctx)
	if err != nil {
		return sample{}, err
	}
	if err := t.settle(ctx); err != nil {
		return sample{}, err
	}
	got := newReceipts(i.events)
	if err := receive(ctx, t, got.see); err != nil {
		return sample{}, err
	}
	if err := t.profiled(func() error { return awaitProgress(ctx, i.events.count, got.progress) }); err != nil {
		return sample{}, err
	}
	err = awaitProgress(ctx, i.events.count, func() (changes int, err error) { // the last may still be committing
		err = db.QueryRowContext(ctx, countChanges).Scan(&changes)
		return changes, err
	})
	if err != nil {
		return sample{}, err
	}
	first, last := slices.MinFunc(got.at, time.Time.Compare), slices.MaxFunc(got.at, time.Time.Compare)
	return sample{events: i.events.count - 1, elapsed: last.Sub(first)}, verifyChanges(ctx, db, i.events.count)
}
