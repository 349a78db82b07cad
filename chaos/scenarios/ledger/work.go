package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/millrace/millrace"
)

// A worker signs what it writes with its name. Its jobs have one attempt, so that a fault
// which is wrongly counted as a failure ends the run.
type worker struct {
	ledger
	name     string
	pauseAt  string // "call", "before-STEP" or "inside-STEP"
	released <-chan struct{}
	stubborn bool // it ignores its context and every error
}

func (l ledger) work(ctx context.Context, name, pauseAt string, stubborn bool) error {
	released, stop := signal.NotifyContext(ctx, syscall.SIGUSR1)
	defer stop()
	w := worker{ledger: l, name: name, pauseAt: pauseAt, released: released.Done(), stubborn: stubborn}
	millrace.FireAndForget(l.Client, "call", w.call, millrace.JobAttempts(1))
	// With no room for a second import, a slow worker cannot take over from itself.
	millrace.Durable(l.Client, "import", w.importSteps, millrace.JobAttempts(1), millrace.JobConcurrency(1))
	return l.Run(ctx)
}

// pass waits for SIGUSR1 if this is the place to pause.
func (w worker) pass(place string) {
	if place == w.pauseAt {
		fmt.Println("paused")
		<-w.released
	}
}

func (w worker) call(ctx context.Context, _ int) error {
	run, _ := millrace.RunFrom(ctx)
	fmt.Println("calling", run.ID, "attempt", run.Attempt)
	w.pass("call")
	return w.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return appendEntry(ctx, tx, "accounts", "calls", run.ID)
	})
}

func (w worker) importSteps(ctx context.Context, steps int, cp *millrace.Checkpointer[int]) error {
	if w.stubborn {
		ctx = context.WithoutCancel(ctx)
	}
	for step := cp.State() + 1; step <= steps; step++ {
		w.pass(fmt.Sprint("before-", step))
		err := w.importStep(ctx, step, cp)
		if err != nil && w.stubborn {
			fmt.Println("step", step, "failed:", err)
			fmt.Println("bare checkpoint", step, "gave:", cp.Save(ctx, step))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// importStep is not idempotent, on purpose.
func (w worker) importStep(ctx context.Context, step int, cp *millrace.Checkpointer[int]) error {
	entry := fmt.Sprint(step, "-by-", w.name)
	return w.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if err := appendEntry(ctx, tx, "accounts", "import", entry); err != nil {
			return err
		}
		event := millrace.Event{Topic: topic, Key: "import", Type: "Entered", Payload: []byte(entry)}
		if err := errors.Join(tx.Publish(ctx, event), cp.Save(ctx, step)); err != nil {
			return err
		}
		w.pass(fmt.Sprint("inside-", step))
		return nil
	})
}

// tick records when each tick that it fires was due.
func (l ledger) tick(ctx context.Context, spec string) error {
	err := l.Schedule("tick", spec, func(ctx context.Context) error {
		run, _ := millrace.RunFrom(ctx)
		// A stop in the middle of the commit would have the tick worked again.
		return l.WithTx(context.WithoutCancel(ctx), func(ctx context.Context, tx *millrace.Tx) error {
			return appendEntry(ctx, tx, "accounts", "ticks", run.Tick.UTC().Format(time.RFC3339Nano))
		})
	})
	if err != nil {
		return err
	}
	fmt.Println("scheduled")
	return l.Run(ctx)
}
