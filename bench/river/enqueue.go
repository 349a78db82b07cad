package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/sync/errgroup"
)

// enqueue commits one job a transaction. It keeps the default cooldown, with which River sends the fewest notifications.
func (t trial) enqueue(ctx context.Context) (time.Duration, error) {
	client, err := river.NewClient(riverpgxv5.New(t.pool), &river.Config{Logger: warnings()})
	if err != nil {
		return 0, err
	}
	write := func(first int) (err error) {
		for number := first; number < t.jobs && err == nil; number += t.writers {
			err = pgx.BeginFunc(ctx, t.pool, func(tx pgx.Tx) error {
				_, err := client.InsertTx(ctx, tx, emptyArgs{number}, nil)
				return err
			})
		}
		return err
	}
	elapsed, err := t.timed(ctx, func() error {
		var writers errgroup.Group
		for first := range t.writers {
			writers.Go(func() error { return write(first) })
		}
		return writers.Wait()
	})
	if err != nil {
		return 0, err
	}
	return elapsed, t.verify(ctx, "available")
}
