package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	slowCall      = 300 * time.Millisecond
	shortDeadline = 500 * time.Millisecond
)

// traps let the harness place a fault at an exact point in the code. Each announces that it fired.
type traps struct {
	freezes, slowdowns, hurries chan os.Signal
	frozen, slowed, hurried     atomic.Int64
	slow                        atomic.Bool
}

func listenForTraps() *traps {
	t := &traps{freezes: make(chan os.Signal, 1), slowdowns: make(chan os.Signal, 2), hurries: make(chan os.Signal, 1)}
	signal.Notify(t.freezes, syscall.SIGUSR1)
	signal.Notify(t.slowdowns, syscall.SIGUSR2, syscall.SIGHUP)
	signal.Notify(t.hurries, syscall.SIGALRM)
	return t
}

// freezeIfAsked stops the whole process here, once for each SIGUSR1, until SIGCONT.
func (t *traps) freezeIfAsked() {
	select {
	case <-t.freezes:
		resumed := make(chan os.Signal, 1)
		signal.Notify(resumed, syscall.SIGCONT)
		defer signal.Stop(resumed)
		fmt.Println("trap freeze", t.frozen.Add(1))
		if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
			panic(err)
		}
		<-resumed // Another thread may take the signal a moment later.
	default:
	}
}

// hurryIfAsked gives ctx a short deadline from one SIGALRM until the next.
func (t *traps) hurryIfAsked(ctx context.Context) (context.Context, context.CancelFunc) {
	select {
	case <-t.hurries:
		fmt.Println("trap hurry", t.hurried.Add(1))
	default:
	}
	if t.hurried.Load()%2 == 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, shortDeadline)
}

// dawdleIfAsked is slow from SIGUSR2 until SIGHUP, and heeds no context.
func (t *traps) dawdleIfAsked() {
	select {
	case asked := <-t.slowdowns:
		t.slow.Store(asked == syscall.SIGUSR2)
		if asked == syscall.SIGUSR2 {
			fmt.Println("trap slow", t.slowed.Add(1))
		}
	default:
	}
	if t.slow.Load() {
		time.Sleep(slowCall)
	}
}
