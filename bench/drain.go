package main

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

// A drain times how fast a backlog that is already committed reaches the broker.
type drain struct {
	events          events
	extraForwarders int
	// The rest suit Millrace only.
	sqlite   bool
	retained int // sent rows in the table
	refused  int // aggregates whose first event the broker refuses
	waiting  int // rows behind those
}

func (d drain) by(c contender) entry {
	measure := func(ctx context.Context, t *trial) (sample, error) { return d.measure(ctx, t, c) }
	return entry{name: c.name, about: d.about(), measure: measure}
}

func (d drain) byAll() []entry {
	return []entry{d.by(millraceForward()), d.by(stock()), d.by(ceiling())}
}

// besideUsual compares Millrace with itself, in the same rounds.
func (d drain) besideUsual(usual drain) []entry {
	return []entry{d.by(millraceForward()), usual.by(millraceForward()).named("usual")}
}

func (d drain) about() string {
	text := fmt.Sprintf("%d events of %d B, %d aggregates", d.events.count, d.events.bytes, d.events.aggregates)
	if d.extraForwarders > 0 {
		text += fmt.Sprintf(", %d forwarders", 1+d.extraForwarders)
	}
	if d.sqlite {
		text += ", SQLite"
	}
	if d.retained > 0 {
		text += fmt.Sprintf(", %d sent rows", d.retained)
	}
	if d.refused > 0 {
		text += fmt.Sprintf(", %d rows behind %d refused", d.waiting, d.refused)
	}
	return text
}

func (d drain) measure(ctx context.Context, t *trial, c contender) (sample, error) {
	if err := d.prepare(ctx, t, c); err != nil {
		return sample{}, fmt.Errorf("prepare: %w", err)
	}
	forwarders, err := launch(t, c, 1+d.extraForwarders)
	if err != nil {
		return sample{}, err
	}
	if err := forwarders.await(ctx, d.events.count, func() (int, error) { return t.kafka.count(t.topic) }); err != nil {
		return sample{}, err
	}
	ended := time.Now()
	used, err := forwarders.stop(ctx)
	if err != nil {
		return sample{}, err
	}
	s := sample{events: d.events.count, elapsed: ended.Sub(used.Started), cpu: used.CPU, peakBytes: used.PeakBytes}
	return s, d.verify(ctx, t)
}

func (d drain) prepare(ctx context.Context, t *trial, c contender) error {
	if err := t.createDatabase(ctx, d.sqlite); err != nil {
		return err
	}
	if err := t.createTopic(ctx, t.topic, nil); err != nil {
		return err
	}
	if d.retained > 0 {
		if err := d.retainSentRows(ctx, t); err != nil {
			return err
		}
	}
	if d.refused > 0 {
		if err := d.blockAggregates(ctx, t, c); err != nil {
			return err
		}
	}
	if err := c.load(ctx, t, d.events); err != nil {
		return err
	}
	// Loading must not be paid for on the clock: neither its garbage, which shares a heap
	// with kfake, nor its dirty pages.
	runtime.GC()
	return t.postgres.checkpoint(ctx)
}

func (d drain) verify(ctx context.Context, t *trial) error {
	judge := newChecker(d.events)
	if err := t.kafka.read(ctx, t.topic, judge.see); err != nil {
		return err
	}
	if d.refused > 0 {
		if err := verifyStillBlocked(t); err != nil {
			return err
		}
	}
	return judge.finish()
}
