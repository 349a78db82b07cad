package main

import (
	"context"
	"fmt"
	"time"

	searchstore "github.com/millrace/millrace/internal/store/search"
)

// A drain times how fast a backlog that is already committed reaches the broker.
type drain struct {
	events          events
	extraForwarders int
	flyingStart     bool // the clock starts once a quarter has arrived
	// The rest suit Millrace's outbox only.
	sqlite    bool
	copied    bool // the database is loaded once, and copied for each round
	retained  int  // sent rows in the table
	indexed   bool // the search indexes are built
	deadlines int  // delayed events that are not due
	refused   int  // aggregates whose first event the broker refuses
	waiting   int  // rows behind those
}

func (d drain) by(c contender) entry {
	measure := func(ctx context.Context, t *trial) (sample, error) { return d.measure(ctx, t, c) }
	return entry{name: c.name, about: d.about(), measure: measure}
}

// byAll gives stock one in so many of the events.
func (d drain) byAll(stockShare int) []entry {
	return []entry{d.by(millraceForward()), d.by(releasedForward()), d.byStock(stockShare), d.by(bare())}
}

func (d drain) byStock(share int) entry {
	d.copied = false // its tables are its own
	d.events.count = max(1, d.events.count/share)
	d.events.aggregates = min(d.events.aggregates, max(1, d.events.count/2))
	return d.by(stock())
}

// besideUsual compares Millrace with itself, in the same rounds.
func (d drain) besideUsual(usual drain) []entry {
	usual.copied = d.copied
	return []entry{d.by(millraceForward()), usual.by(millraceForward()).named("usual")}
}

func (d drain) about() string {
	text := d.events.String()
	if d.extraForwarders > 0 {
		text += fmt.Sprintf(", %d forwarders", 1+d.extraForwarders)
	}
	if d.sqlite {
		text += ", SQLite"
	}
	if d.retained > 0 {
		text += fmt.Sprintf(", %d sent rows", d.retained)
	}
	if d.deadlines > 0 {
		text += fmt.Sprintf(", %d deadlines", d.deadlines)
	}
	if d.indexed {
		text += ", search indexes"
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
	return d.forward(ctx, t, c)
}

// forward times and checks the sending of what the outbox holds.
func (d drain) forward(ctx context.Context, t *trial, c contender) (sample, error) {
	forwarders, err := launch(ctx, t, c, 1+d.extraForwarders)
	if err != nil {
		return sample{}, err
	}
	var flying struct {
		since  time.Time
		before int
	}
	err = forwarders.await(ctx, d.events.count, func() (int, error) {
		arrived, err := t.kafka.count(t.topic)
		if d.flyingStart && flying.since.IsZero() && arrived >= d.events.count/4 && arrived < d.events.count {
			flying.since, flying.before = time.Now(), arrived
		}
		return arrived, err
	})
	if err != nil {
		return sample{}, err
	}
	ended := time.Now()
	used, err := forwarders.stop(ctx)
	if err != nil {
		return sample{}, err
	}
	s := sample{events: d.events.count, elapsed: ended.Sub(used.Started), cpu: used.CPU, peakBytes: used.PeakBytes}
	if !flying.since.IsZero() { // the time that all would have taken at that rate
		s.elapsed = time.Duration(float64(ended.Sub(flying.since)) * float64(s.events) / float64(s.events-flying.before))
	}
	return s, d.verify(ctx, t)
}

func (d drain) prepare(ctx context.Context, t *trial, c contender) error {
	fill := func() error { return d.fill(ctx, t, c) }
	var err error
	if d.copied {
		err = t.copyDatabase(ctx, fmt.Sprint(d.events, d.retained, d.deadlines), fill)
	} else if err = t.createDatabase(ctx, d.sqlite); err == nil {
		err = fill()
	}
	if err == nil && d.indexed {
		err = changeSearchIndexes(ctx, t, searchstore.BuildSearchIndexes)
	}
	if err != nil {
		return err
	}
	if err := t.createTopic(ctx, t.topic, nil); err != nil {
		return err
	}
	return t.settle(ctx)
}

func (d drain) fill(ctx context.Context, t *trial, c contender) error {
	if d.retained > 0 {
		if err := d.retainSentRows(ctx, t); err != nil {
			return err
		}
	}
	if d.deadlines > 0 {
		if err := loadDeadlines(ctx, t, d.deadlines); err != nil {
			return err
		}
	}
	if d.refused > 0 {
		if err := d.blockAggregates(ctx, t, c); err != nil {
			return err
		}
	}
	return c.load(ctx, t, d.events)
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
