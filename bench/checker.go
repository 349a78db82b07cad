package main

import (
	"bytes"
	"errors"
	"fmt"
)

var errRepeated = errors.New("arrived twice")

// A record is an event as the broker holds it.
type record struct {
	event
	partition int32
}

// A checker judges a topic: each event once, unchanged, and in its aggregate's order. No fault
// is injected, so a repeat is an error; it would also have stopped the clock early.
type checker struct {
	want       events
	aggregates []arrivals
	seen       int
}

type arrivals struct {
	count     int
	partition int32
}

func newChecker(want events) *checker {
	return &checker{want: want, aggregates: make([]arrivals, want.aggregates)}
}

// see takes each partition's records in order.
func (c *checker) see(got record) error {
	number, ok := c.want.numberOf(got.id)
	if !ok {
		return fmt.Errorf("a record with the id %q was never published", got.id)
	}
	want := c.want.at(number)
	aggregate := &c.aggregates[number%c.want.aggregates]
	turn := number / c.want.aggregates
	switch {
	case got.key != want.key:
		return fmt.Errorf("event %d has the key %q, not %q", number, got.key, want.key)
	case !bytes.Equal(got.payload, want.payload):
		return fmt.Errorf("event %d has a changed payload", number)
	case aggregate.count > 0 && got.partition != aggregate.partition:
		return fmt.Errorf("%s is split over partitions %d and %d", want.key, aggregate.partition, got.partition)
	case turn < aggregate.count:
		return fmt.Errorf("event %d of %s %w", number, want.key, errRepeated)
	case turn > aggregate.count:
		return fmt.Errorf("event %d of %s overtook an earlier one", number, want.key)
	}
	*aggregate = arrivals{count: turn + 1, partition: got.partition}
	c.seen++
	return nil
}

func (c *checker) finish() error {
	if c.seen < c.want.count {
		return fmt.Errorf("%d of %d events are missing", c.want.count-c.seen, c.want.count)
	}
	return nil
}
