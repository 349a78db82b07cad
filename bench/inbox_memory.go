package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// bufferFill is how long handlers hang, so that the consumer reads as far ahead as it ever will.
const bufferFill = 3 * time.Second

func inboxMemoryLayout(note string) layout {
	return layout{
		figures: []figure{memoryFigure()},
		note:    "Memory is the consumer's peak resident set.\n" + note + "\n" + consumersChecked,
	}
}

// stalledInbox has all handlers hang before they drain a backlog.
func stalledInbox(b backlog, c consumer) entry {
	return entry{name: millraceName, about: b.String() + "; " + c.String(), measure: func(ctx context.Context, t *trial) (sample, error) {
		table, err := b.prepare(ctx, t)
		if err != nil {
			return sample{}, err
		}
		if err := b.produce(ctx, t, 0, b.events.count); err != nil {
			return sample{}, err
		}
		hung, err := c.startHanging(ctx, t, table, "")
		if err != nil {
			return sample{}, err
		}
		wait.Sleep(ctx, bufferFill)
		return hung.finish(ctx, table, b.events)
	}}
}

// hangingAggregate has the first event hang until those of all other aggregates have taken effect.
// They are sent once it hangs, so that none shares its batch.
func hangingAggregate(b backlog, c consumer) entry {
	return entry{name: millraceName, about: b.String() + "; " + c.String(), measure: func(ctx context.Context, t *trial) (sample, error) {
		table, err := b.prepare(ctx, t)
		if err != nil {
			return sample{}, err
		}
		if err := b.produce(ctx, t, 0, 1); err != nil {
			return sample{}, err
		}
		hung, err := c.startHanging(ctx, t, table, b.events.at(0).key)
		if err != nil {
			return sample{}, err
		}
		if err := b.produce(ctx, t, 1, b.events.count); err != nil {
			return sample{}, err
		}
		held := (b.events.count + b.events.aggregates - 1) / b.events.aggregates
		if _, err := table.await(ctx, hung, b.events.count-held); err != nil {
			return sample{}, fmt.Errorf("pass the hanging aggregate: %w", err)
		}
		return hung.finish(ctx, table, b.events)
	}}
}

// A hungConsumer goes on once the file named gate exists.
type hungConsumer struct {
	fleet
	gate string
}

// startHanging returns once a handler hangs on the aggregate, or on any if key is empty.
func (c consumer) startHanging(ctx context.Context, t *trial, table effects, key string) (hungConsumer, error) {
	gate := filepath.Join(t.dir, "gate")
	process, err := c.start(ctx, t, table, "-gate", gate, "-gated-key", key)
	if err != nil {
		return hungConsumer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := process.WaitLine(ctx, regexp.MustCompile(`^hanging$`)); err != nil {
		return hungConsumer{}, fmt.Errorf("%w\n%s", err, process.Output())
	}
	return hungConsumer{fleet: fleet{process}, gate: gate}, nil
}

func (h hungConsumer) open() error { return os.WriteFile(h.gate, nil, 0o600) }

func (h hungConsumer) finish(ctx context.Context, table effects, want events) (sample, error) {
	if err := h.open(); err != nil {
		return sample{}, err
	}
	return finishConsuming(ctx, h.fleet, table, want)
}
