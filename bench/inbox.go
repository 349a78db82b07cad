package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const consumersChecked = "Each consumer is a process of its own, with lib/pq unless it names pgx, and a pool of the same size. An effect is one new row.\n" +
	"The rows show that every event took effect once, unchanged and in order."

func inboxLayout(peers ...string) layout {
	return layout{
		figures: []figure{{heading: "events/s", of: sample.rate, peers: peers}, memoryFigure(), cpuFigure()},
		note:    "The clock runs from the start of the first transaction until the last has committed.\n" + consumersChecked,
	}
}

// inbox times a consumer on a topic that is already filled.
func inbox(name string, b backlog, c consumer) entry {
	return entry{name: name, about: b.String() + "; " + c.String(), measure: func(ctx context.Context, t *trial) (sample, error) {
		table, err := b.prepare(ctx, t)
		if err != nil {
			return sample{}, err
		}
		if err := b.produce(ctx, t, 0, b.events.count); err != nil {
			return sample{}, err
		}
		if c.style == styleAckOnly {
			return c.acknowledge(ctx, t, table, b.events.count)
		}
		process, err := c.start(ctx, t, table)
		if err != nil {
			return sample{}, err
		}
		return finishConsuming(ctx, fleet{process}, table, b.events)
	}}
}

// finishConsuming waits for the last effect, stops the consumer and checks its work.
func finishConsuming(ctx context.Context, consumers fleet, table effects, want events) (sample, error) {
	ended, err := table.await(ctx, consumers, want.count)
	if err != nil {
		return sample{}, err
	}
	used, err := consumers.stop(ctx)
	if err != nil {
		return sample{}, err
	}
	began, err := table.began(ctx)
	if err != nil {
		return sample{}, err
	}
	return sample{events: want.count, elapsed: ended.Sub(began), cpu: used.CPU, peakBytes: used.PeakBytes}, table.verify(ctx, want)
}

// acknowledge runs a consumer that leaves no effects, and so times itself.
func (c consumer) acknowledge(ctx context.Context, t *trial, unused effects, count int) (sample, error) {
	process, err := c.start(ctx, t, unused, "-count", strconv.Itoa(count))
	if err != nil {
		return sample{}, err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	line, err := process.WaitLine(limited, regexp.MustCompile(`^acknowledged in (.+)$`))
	if err != nil {
		return sample{}, fmt.Errorf("%w\n%s", err, process.Output())
	}
	elapsed, err := time.ParseDuration(line[1])
	used, stopErr := fleet{process}.stop(ctx)
	return sample{events: count, elapsed: elapsed, cpu: used.CPU, peakBytes: used.PeakBytes}, errors.Join(err, stopErr)
}
