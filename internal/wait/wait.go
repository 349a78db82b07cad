// Package wait holds the ways in which Millrace's loops rest and are woken.
package wait

import (
	"context"
	"time"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	return Signal(nil).Wait(ctx, d)
}

// Signal wakes one loop. Any number of raises before the loop looks count as one.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when s is raised or after d, and reports false if ctx has ended.
func (s Signal) Wait(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-s:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Outlive returns a context that ends grace after ctx does, for finishing work in hand.
func Outlive(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(longer, grace)
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}

// Retry calls fn, each time for at most limit, until it succeeds or ctx ends.
func Retry(ctx context.Context, backoff func(failures int) time.Duration, limit time.Duration, fn func(context.Context) error) error {
	for failures := 1; ; failures++ {
		bounded, cancel := context.WithTimeout(ctx, limit)
		err := fn(bounded)
		cancel()
		if err == nil || !Sleep(ctx, backoff(failures)) {
			return err
		}
	}
}

// Either returns a context with the values and the deadline of ctx, which also ends when other does.
func Either(ctx, other context.Context) (context.Context, context.CancelFunc) {
	joined, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	if other.Err() != nil {
		cancel()
	}
	return joined, func() {
		stop()
		cancel()
	}
}

// AfterGrace calls fn once ctx has been over for grace, unless stop is called first. Call stop once.
func AfterGrace(ctx context.Context, grace time.Duration, fn func()) (stop func()) {
	stopped := make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		select {
		case <-stopped:
		case <-time.After(grace):
			fn()
		}
	})
	return func() {
		if !detach() {
			close(stopped)
		}
	}
}
