package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace"
)

// A runWorker notes when each numbered run starts, and does nothing else.
type runWorker struct {
	client *millrace.Client

	mu     sync.Mutex
	starts []time.Time
	calls  int
}

func newRunWorker(ctx context.Context, t *trial, runs int, opts ...millrace.JobOption) (*runWorker, error) {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return nil, err
	}
	t.onClose(client.Close)
	w := &runWorker{client: client, starts: make([]time.Time, runs)}
	millrace.FireAndForget(client, runKind, w.work, opts...)
	return w, nil
}

// drain starts the worker, and times it until so many runs have succeeded.
func (w *runWorker) drain(ctx context.Context, t *trial, runs int) (sample, error) {
	elapsed, err := t.timed(func() error {
		t.background(ctx, w.client.Run)
		return w.awaitSucceeded(ctx, runs)
	})
	return sample{events: runs, elapsed: elapsed}, err
}

func (w *runWorker) work(_ context.Context, number int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls++
	if number < len(w.starts) { // verify reports any other
		w.starts[number] = time.Now()
	}
	return nil
}

func (w *runWorker) startOf(number int) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.starts[number]
}

func (w *runWorker) started() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls
}

// awaitSucceeded leaves the database alone until the last run has started, and then asks only
// what an index can answer: counting would cost more in the longer queue.
func (w *runWorker) awaitSucceeded(ctx context.Context, goal int) error {
	if err := awaitProgress(ctx, goal, func() (int, error) { return w.started(), nil }); err != nil {
		return err
	}
	return awaitProgress(ctx, 1, func() (idle int, err error) {
		err = w.client.DB().QueryRowContext(ctx, `SELECT (coalesce(min(due_at), 'infinity') > now())::int
			FROM millrace_runs WHERE kind = $1 AND outcome IS NULL`, runKind).Scan(&idle)
		return idle, err
	})
}

func (w *runWorker) verify(ctx context.Context) error {
	var succeeded int
	if err := w.client.DB().QueryRowContext(ctx, `SELECT count(*) FROM millrace_runs WHERE outcome = 'succeeded'`).Scan(&succeeded); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.ContainsFunc(w.starts, time.Time.IsZero) {
		return errors.New("a run never started")
	}
	if w.calls != len(w.starts) || succeeded != len(w.starts) {
		return fmt.Errorf("%d runs were due, but there were %d starts and %d successes", len(w.starts), w.calls, succeeded)
	}
	return nil
}
