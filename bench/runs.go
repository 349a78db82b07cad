package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace"
)

const (
	runKind       = "empty"
	probeInterval = 10 * time.Millisecond
	enqueueBatch  = 1000
)

// A runQueue times one worker at its default settings: first over a queue of runs that are
// due, then on single runs while as many others wait for a later time.
type runQueue struct{ size, probes int }

func runsLayout() layout {
	return layout{
		figures: []figure{rateFigure("runs/s"), delayFigure(50), delayFigure(99)},
		note: "The rate is from the worker's start until the last outcome is stored.\n" +
			"A delay is from before another client's Command until the run starts, while a queue of that size is due later.\n" +
			"The worker is in the benchmark's process. Every run started once and succeeded.",
	}
}

func (q runQueue) named(name string) entry {
	return entry{name: name, about: fmt.Sprintf("%d empty runs, then %d, one every %s", q.size, q.probes, probeInterval), measure: q.measure}
}

func (q runQueue) measure(ctx context.Context, t *trial) (sample, error) {
	producer, err := newRunProducer(ctx, t)
	if err != nil {
		return sample{}, err
	}
	worker, err := newRunWorker(ctx, t, q.size+q.probes)
	if err != nil {
		return sample{}, err
	}
	if err := errors.Join(producer.enqueue(ctx, 0, q.size), t.postgres.checkpoint(ctx)); err != nil {
		return sample{}, err
	}
	s, err := worker.drain(ctx, t, q.size)
	if err == nil {
		s.delays, err = q.probe(ctx, t, producer, worker)
	}
	if err != nil {
		return s, err
	}
	return s, worker.verify(ctx)
}

// probe does not wait for one run to start before it enqueues the next, so a stall counts
// against every run that it delays.
func (q runQueue) probe(ctx context.Context, t *trial, producer runProducer, worker *runWorker) ([]time.Duration, error) {
	later := millrace.StartAfter(24 * time.Hour)
	if err := errors.Join(producer.enqueue(ctx, q.size+q.probes, q.size, later), t.postgres.checkpoint(ctx)); err != nil {
		return nil, err
	}
	pace := time.NewTicker(probeInterval)
	defer pace.Stop()
	enqueued := make([]time.Time, q.probes)
	for i := range enqueued {
		<-pace.C
		enqueued[i] = time.Now()
		if err := producer.enqueue(ctx, q.size+i, 1); err != nil {
			return nil, err
		}
	}
	if err := worker.awaitSucceeded(ctx, q.size+q.probes); err != nil {
		return nil, err
	}
	delays := make([]time.Duration, q.probes)
	for i := range delays {
		delays[i] = worker.startOf(q.size + i).Sub(enqueued[i])
	}
	return delays, nil
}

// A runProducer has a client of its own, so it wakes the worker as another process would.
type runProducer struct {
	client *millrace.Client
	job    *millrace.Job[int]
}

// newRunProducer also creates the trial's database.
func newRunProducer(ctx context.Context, t *trial) (runProducer, error) {
	if err := t.createDatabase(ctx, false); err != nil {
		return runProducer{}, err
	}
	client, err := openMillrace(ctx, t)
	if err != nil {
		return runProducer{}, err
	}
	t.onClose(client.Close)
	job := millrace.FireAndForget(client, runKind, func(context.Context, int) error { return nil }, millrace.JobConcurrency(0))
	return runProducer{client: client, job: job}, nil
}

// enqueue adds count runs, numbered from first.
func (p runProducer) enqueue(ctx context.Context, first, count int, opts ...millrace.EnqueueOption) error {
	for from, end := first, first+count; from < end; from += enqueueBatch {
		err := p.client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			for number := from; number < min(from+enqueueBatch, end); number++ {
				if _, err := p.job.Enqueue(ctx, tx, number, opts...); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
