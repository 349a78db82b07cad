package main

import (
	"context"
	"fmt"

	searchstore "github.com/millrace/millrace/internal/store/search"
)

// commitsBeside times business commits on a copy of a history.
type commitsBeside struct {
	history    history
	events     events
	unindexed  bool
	forwarding bool
}

func (m commitsBeside) named(name string) entry {
	return entry{name: name, about: fmt.Sprintf("%s, %d writers, %s", m.events, commitWriters, m.history), measure: m.measure}
}

func (m commitsBeside) measure(ctx context.Context, t *trial) (sample, error) {
	if err := m.prepare(ctx, t); err != nil {
		return sample{}, err
	}
	pool, err := t.openPool()
	if err != nil {
		return sample{}, err
	}
	if _, err := pool.ExecContext(ctx, createAccounts); err != nil {
		return sample{}, err
	}
	c := millraceForward()
	if m.forwarding {
		c = millraceEmbedded()
	}
	write, err := c.writer(ctx, t)
	if err != nil {
		return sample{}, err
	}
	s, err := commits{m.events}.time(ctx, t, write)
	if err != nil {
		return s, err
	}
	return s, verifyChanges(ctx, pool, m.events.count)
}

func (m commitsBeside) prepare(ctx context.Context, t *trial) error {
	if err := t.copyDatabase(ctx, m.history.String(), func() error { return m.history.fill(ctx, t) }); err != nil {
		return err
	}
	if err := t.createTopic(ctx, t.topic, nil); err != nil {
		return err
	}
	if m.unindexed {
		if err := changeSearchIndexes(ctx, t, searchstore.DropSearchIndexes); err != nil {
			return err
		}
	}
	return t.settle(ctx)
}
