package telemetry

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

// Loop is background work that outlives its failures. It logs them without a storm, and raises an
// alarm while they last. It is safe for concurrent use.
type Loop struct {
	watch    *Watch
	log      *slog.Logger
	failure  string
	attrs    []any
	failures atomic.Int64
}

// Loop returns a loop that alarms call name. It logs each failure with the constant text failure, and attrs.
func (t *Telemetry) Loop(name, failure string, attrs ...any) *Loop {
	return &Loop{watch: t.Stalls.Watch(name), log: t.Quiet, failure: failure, attrs: attrs}
}

// Report takes the outcome of one try. An error after the end of ctx is no failure.
func (l *Loop) Report(ctx context.Context, err error) {
	if err == nil {
		l.Clear()
	} else if ctx.Err() == nil {
		l.failures.Add(1)
		l.watch.Failed(err)
		l.log.Warn(l.failure, slices.Concat(l.attrs, []any{"error", ErrorText(err)})...)
	}
}

// Clear ends the alarm, after a success or when the work is no longer needed.
func (l *Loop) Clear() {
	l.failures.Store(0)
	l.watch.Passed()
}

// Failures is how many tries in a row have failed.
func (l *Loop) Failures() int { return int(l.failures.Load()) }

// Repeat calls step until ctx ends. After each call it rests for as long as step says, or until wake,
// which may be nil, is raised.
func (l *Loop) Repeat(ctx context.Context, wake wait.Signal, step func() (rest time.Duration, err error)) {
	defer l.Clear()
	for ctx.Err() == nil {
		rest, err := step()
		l.Report(ctx, err)
		wake.Wait(ctx, rest)
	}
}

// Retry calls try, each time for at most limit, until it succeeds or ctx ends.
func (l *Loop) Retry(ctx context.Context, backoff func(failures int) time.Duration, limit time.Duration, try func(context.Context) error) error {
	defer l.Clear()
	return wait.Retry(ctx, backoff, limit, func(bounded context.Context) error {
		err := try(bounded)
		l.Report(ctx, err)
		return err
	})
}
