package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/millrace/millrace"
)

// workBesideADeadlyRun has one kind of run that ends the process, and one that takes a little longer.
func (l ledger) workBesideADeadlyRun(ctx context.Context) error {
	const moment = 100 * time.Millisecond
	millrace.FireAndForget(l.Client, "deadly", func(context.Context, int) error {
		time.Sleep(moment)
		os.Exit(3)
		return nil
	}, millrace.JobCrashes(3))
	millrace.FireAndForget(l.Client, "healthy", func(context.Context, int) error {
		time.Sleep(3 * moment)
		return nil
	}, millrace.JobCrashes(3))
	return l.Run(ctx)
}

// mirrorUnlessDeadly ends the process on the entry "deadly", while others are in their handlers too.
// It has the entry "broken" parked.
func mirrorUnlessDeadly(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	time.Sleep(10 * time.Millisecond)
	switch string(e.Payload) {
	case "deadly":
		os.Exit(3)
	case "broken":
		return millrace.Permanent(errors.New("broken"))
	}
	return mirror(ctx, tx, e)
}
