package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

const (
	liveRate       = 1000 // events a second
	liveInterval   = time.Second / liveRate
	liveAggregates = 1000
	liveWriters    = 100 // more than the pool holds, so that only the database can hold up the pace
)

// A live workload commits events on a fixed timetable, whether or not the earlier ones have
// arrived, and times each on its way.
type live struct {
	untimed, timed int           // events, in that order
	interval       time.Duration // between events, if not liveInterval
	toEffect       bool          // the way ends in another service's database, not at a consumer
	batch          int           // that service's inbox.batch, if set
	snapshot       bool          // a REPEATABLE READ transaction stays open throughout
}

func liveLayout(note string, more ...figure) layout {
	return layout{
		figures: append([]figure{delayFigure(50), delayFigure(99), {heading: "commits/s", of: sample.rate}}, more...),
		note:    note + "\nEach transaction writes one state row and one event. Every event arrived once, unchanged and in order.",
	}
}

func (l live) gap() time.Duration { return cmp.Or(l.interval, liveInterval) }

func (l live) events() events {
	count := l.untimed + l.timed
	return events{count: count, aggregates: min(liveAggregates, max(1, count/2)), bytes: 256}
}

func (l live) by(c contender) entry {
	measure := func(ctx context.Context, t *trial) (sample, error) { return l.measure(ctx, t, c) }
	about := fmt.Sprintf("%s, the last %s timed", l.events(), time.Duration(l.timed)*l.gap())
	return entry{name: c.name, about: about, measure: measure}
}

func (l live) measure(ctx context.Context, t *trial, c contender) (sample, error) {
	db, err := t.prepareWriting(ctx, c)
	if err != nil {
		return sample{}, err
	}
	return l.run(ctx, t, c, db)
}

// run takes a trial that prepareWriting has prepared.
func (l live) run(ctx context.Context, t *trial, c contender, db *sql.DB) (sample, error) {
	write, err := c.writer(ctx, t)
	if err != nil {
		return sample{}, err
	}
	forwarders, err := launch(ctx, t, c, 1)
	if err != nil {
		return sample{}, err
	}
	got := newReceipts(l.events())
	if err := l.startReceiving(ctx, t, got); err != nil {
		return sample{}, err
	}
	var committed []time.Time
	flow := func() (err error) {
		committed, err = l.flow(ctx, write, forwarders, got)
		return err
	}
	if l.snapshot {
		err = t.profiled(func() error { return underSnapshot(ctx, db, flow) })
	} else {
		err = t.profiled(flow)
	}
	if err != nil {
		return sample{}, err
	}
	used, stopErr := forwarders.stop(ctx)
	_, violation := got.progress()
	s := l.sample(committed, got.at)
	s.cpuShare = used.CPU.Seconds() / time.Since(used.Started).Seconds()
	return s, errors.Join(stopErr, violation, verifyChanges(ctx, db, l.events().count))
}

func (l live) startReceiving(ctx context.Context, t *trial, got *receipts) error {
	if !l.toEffect {
		return tail(ctx, t, got.see)
	}
	db, err := t.createAccounts(ctx)
	if err != nil {
		return err
	}
	t.onClose(func() error { return verifyChanges(ctx, db, l.events().count) })
	return handle(ctx, t, l.batch, got.see)
}

// flow returns when each event was about to commit. The timetable starts once the first event
// has shown that the whole way is open.
func (l live) flow(ctx context.Context, write writer, forwarders running, got *receipts) ([]time.Time, error) {
	series := l.events()
	committed := make([]time.Time, series.count)
	commit := func(ctx context.Context, number int) error {
		return write(ctx, series.at(number), func() { committed[number] = time.Now() })
	}
	if err := commit(ctx, 0); err != nil {
		return nil, err
	}
	if err := forwarders.await(ctx, 1, got.progress); err != nil {
		return nil, err
	}
	began := time.Now()
	err := series.share(ctx, 1, liveWriters, func(ctx context.Context, number int) error {
		wait.Sleep(ctx, time.Until(began.Add(time.Duration(number)*l.gap())))
		return commit(ctx, number)
	})
	if err != nil {
		return nil, err
	}
	return committed, forwarders.await(ctx, series.count, got.progress)
}
