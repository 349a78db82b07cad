package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/wait"
)

// consumeInBatches prints the size of each call. If stalls is set, each call of several entries waits for SIGUSR1.
func (l ledger) consumeInBatches(ctx context.Context, stalls bool) error {
	resumed, stalled := make(chan os.Signal, 1), 0
	signal.Notify(resumed, syscall.SIGUSR1)
	err := l.HandleBatch("mirror", topic, func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) error {
		fmt.Println("batch of", len(events))
		wait.Sleep(ctx, 200*time.Millisecond)
		if stalls && len(events) > 1 {
			stalled++
			fmt.Println("stall", stalled)
			<-resumed
		}
		for _, e := range events {
			if err := mirror(ctx, tx, e); err != nil {
				return err
			}
		}
		return nil
	}, millrace.HandlerConcurrency(1))
	if err != nil {
		return err
	}
	return l.Run(ctx)
}

// serveSlowly has a handler and a job that take their time, and prints when each call begins and ends.
func (l ledger) serveSlowly(ctx context.Context) error {
	call := func(ctx context.Context, name string) error {
		fmt.Println("begin", name)
		if !wait.Sleep(ctx, 300*time.Millisecond) {
			fmt.Println("cut off", name)
		}
		return ctx.Err()
	}
	millrace.FireAndForget(l.Client, "mail", func(ctx context.Context, n int) error { return call(ctx, fmt.Sprint("run ", n)) }, millrace.JobConcurrency(2))
	return l.consume(ctx, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if err := call(ctx, "event "+e.ID); err != nil {
			return err
		}
		return mirror(ctx, tx, e)
	})
}
