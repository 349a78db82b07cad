package main

import "context"

const consumersChecked = "Each consumer is a process of its own, with lib/pq and a pool of the same size. An effect is one new row.\n" +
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
