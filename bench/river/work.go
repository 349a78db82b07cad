package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// A counter counts the calls for each job, and does nothing else.
type counter struct {
	river.WorkerDefaults[emptyArgs]
	calls      []atomic.Int32
	total      atomic.Int64
	allStarted chan struct{}
}

func (c *counter) Work(_ context.Context, job *river.Job[emptyArgs]) error {
	c.calls[job.Args.Number].Add(1)
	if c.total.Add(1) == int64(len(c.calls)) {
		close(c.allStarted)
	}
	return nil
}

// work times a queue from the client's start until the last outcome is stored.
func (t trial) work(ctx context.Context) (time.Duration, error) {
	worker, workers := &counter{calls: make([]atomic.Int32, t.jobs), allStarted: make(chan struct{})}, river.NewWorkers()
	river.AddWorker(workers, worker)
	client, err := river.NewClient(riverpgxv5.New(t.pool), &river.Config{
		FetchCooldown: t.cooldown, FetchPollInterval: 10 * t.cooldown, // as in its defaults, and in its own benchmark
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: t.workers}},
		Workers: workers, Logger: warnings(),
	})
	if err != nil {
		return 0, err
	}
	if err := t.load(ctx, client); err != nil {
		return 0, err
	}
	elapsed, err := t.timed(ctx, func() error {
		if err := client.Start(ctx); err != nil {
			return err
		}
		select {
		case <-worker.allStarted:
		case <-ctx.Done():
		}
		return client.Stop(ctx) // stores the last outcomes at once, which would else wait for a timer
	})
	if err != nil {
		return 0, err
	}
	for number := range worker.calls {
		if calls := worker.calls[number].Load(); calls != 1 {
			return 0, fmt.Errorf("job %d was worked %d times", number, calls)
		}
	}
	return elapsed, t.verify(ctx, "completed")
}

func (t trial) load(ctx context.Context, client *river.Client[pgx.Tx]) error {
	jobs := make([]river.InsertManyParams, t.jobs)
	for number := range jobs {
		jobs[number].Args = emptyArgs{number}
	}
	if _, err := client.InsertManyFast(ctx, jobs); err != nil {
		return err
	}
	_, err := t.pool.Exec(ctx, "VACUUM ANALYZE river_job")
	return err
}
