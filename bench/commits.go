package main

import (
	"context"
	"fmt"
)

const commitWriters = 16

// commits times business transactions, each writer starting its next as soon as it can.
type commits struct{ events events }

func commitsLayout() layout {
	return layout{
		figures: []figure{rateFigure("commits/s")},
		note: "Each transaction writes one state row and one event, through lib/pq and a pool of the same size.\n" +
			`"stock" is written as its docs show. "stock-prepared" keeps both statements prepared, as Millrace does.` + "\n" +
			"No forwarder runs on the clock. Afterwards every event arrived once, unchanged and in order.",
	}
}

func (m commits) by(c contender) entry {
	measure := func(ctx context.Context, t *trial) (sample, error) { return m.measure(ctx, t, c) }
	return entry{name: c.name, about: fmt.Sprintf("%s, %d writers", m.events, commitWriters), measure: measure}
}

func (m commits) measure(ctx context.Context, t *trial, c contender) (sample, error) {
	db, err := t.prepareWriting(ctx, c)
	if err != nil {
		return sample{}, err
	}
	write, err := c.writer(ctx, t)
	if err != nil {
		return sample{}, err
	}
	s, err := m.time(ctx, t, write)
	if err != nil {
		return s, err
	}
	if _, err := (drain{events: m.events}).forward(ctx, t, c); err != nil {
		return s, err
	}
	return s, verifyChanges(ctx, db, m.events.count)
}

func (m commits) time(ctx context.Context, t *trial, write writer) (s sample, err error) {
	s.events = m.events.count
	s.elapsed, err = t.timed(func() error {
		return m.events.share(ctx, 0, commitWriters, func(ctx context.Context, number int) error {
			return write(ctx, m.events.at(number), func() {})
		})
	})
	return s, err
}
