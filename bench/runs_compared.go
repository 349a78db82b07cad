package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace/millrace"
)

// riverWorkloads set runs that do nothing beside River's jobs.
func riverWorkloads(n scaled) []workload {
	rate := []figure{rateFigure("runs/s")}
	worked := layout{figures: rate, note: "The clock runs from the worker's start until the last outcome is stored, on a table that was just analyzed.\n" +
		"Every run was worked once and succeeded. River is on pgx, and may open as many connections as Millrace."}
	enqueued := enqueuedRuns{count: max(commitWriters, n(20_000))}
	few, many := workedRuns{count: n(20_000), workers: 10}, workedRuns{count: n(50_000), workers: 2000}

	return []workload{{
		name: "runs-enqueued", about: "Transactions that enqueue one run each, beside River",
		layout:  layout{figures: rate, note: "No worker runs. Every run was stored once. River is on pgx, and Millrace on lib/pq."},
		entries: []entry{enqueued.byMillrace(), enqueued.byRiver()},
	}, {
		name: "runs-worked", about: "Empty runs at Millrace's default concurrency, beside River",
		layout: worked, remark: `"river" has the shortest cooldown that it allows. Its default sets the rate of "river-default", whatever the count.`,
		entries: []entry{
			few.byMillrace(), few.byRiver(time.Millisecond),
			workedRuns{count: n(200), workers: few.workers}.byRiver(100 * time.Millisecond).named("river-default"),
		},
	}, {
		name: "runs-2000-workers", about: "Empty runs with the settings of River's own benchmark",
		layout:  worked,
		entries: []entry{many.byMillrace(), many.byRiver(2 * time.Millisecond)},
	}}
}

// enqueuedRuns times transactions, each writer starting its next as soon as it can.
type enqueuedRuns struct{ count int }

func (q enqueuedRuns) String() string {
	return fmt.Sprintf("%d runs, %d writers", q.count, commitWriters)
}

func (q enqueuedRuns) byRiver() entry {
	return byRiver(q.String(), q.count, "-writers", strconv.Itoa(commitWriters))
}

func (q enqueuedRuns) byMillrace() entry {
	return entry{name: millraceName, about: q.String(), measure: q.measure}
}

func (q enqueuedRuns) measure(ctx context.Context, t *trial) (sample, error) {
	producer, err := newRunProducer(ctx, t)
	if err != nil {
		return sample{}, err
	}
	if err := t.settle(ctx); err != nil {
		return sample{}, err
	}
	s := sample{events: q.count}
	s.elapsed, err = t.timed(func() error {
		return events{count: q.count, aggregates: q.count}.share(ctx, 0, commitWriters, func(ctx context.Context, number int) error {
			return producer.enqueue(ctx, number, 1)
		})
	})
	if err != nil {
		return s, err
	}
	var all, distinct int
	err = producer.client.DB().QueryRowContext(ctx, "SELECT count(*), count(DISTINCT args) FROM millrace_runs").Scan(&all, &distinct)
	if err == nil && (all != q.count || distinct != q.count) {
		err = fmt.Errorf("of %d runs, %d are stored, and %d of those differ", q.count, all, distinct)
	}
	return s, err
}

// workedRuns times one process over a queue of runs that are due.
type workedRuns struct{ count, workers int }

func (q workedRuns) String() string { return fmt.Sprintf("%d runs, %d at once", q.count, q.workers) }

func (q workedRuns) byRiver(cooldown time.Duration) entry {
	return byRiver(fmt.Sprintf("%s, a cooldown of %s", q, cooldown), q.count, "-workers", strconv.Itoa(q.workers), "-cooldown", cooldown.String())
}

func (q workedRuns) byMillrace() entry {
	return entry{name: millraceName, about: q.String(), measure: q.measure}
}

func (q workedRuns) measure(ctx context.Context, t *trial) (sample, error) {
	producer, err := newRunProducer(ctx, t)
	if err != nil {
		return sample{}, err
	}
	worker, err := newRunWorker(ctx, t, q.count, millrace.JobConcurrency(q.workers))
	if err != nil {
		return sample{}, err
	}
	if err := producer.enqueue(ctx, 0, q.count); err != nil {
		return sample{}, err
	}
	_, err = producer.client.DB().ExecContext(ctx, "VACUUM ANALYZE millrace_runs")
	if err := errors.Join(err, t.settle(ctx)); err != nil {
		return sample{}, err
	}
	s, err := worker.drain(ctx, t, q.count)
	if err != nil {
		return s, err
	}
	return s, worker.verify(ctx)
}
