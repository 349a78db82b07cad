package rig

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

const (
	ShortRunLease = 2 * time.Second
	PastTimestamp = "'2001-01-01T00:00:00.000Z'"
)

func RunsOnly(c *millrace.Config) { c.Forwarder.Enabled, c.Runs.Poll = false, 20*time.Millisecond }

func ShortRunLeases(c *millrace.Config) { c.Runs.Lease = ShortRunLease }

// RecordingJob registers a job that adds its argument to the effects of "a".
func (r *Rig) RecordingJob(kind string, opts ...millrace.JobOption) *millrace.Job[string] {
	return millrace.FireAndForget(r.Client, kind, func(ctx context.Context, value string) error { return r.WithTx(ctx, Applying(value)) }, opts...)
}

// EndlessJob registers a job that works until its context ends, and reports each start.
func (r *Rig) EndlessJob(opts ...millrace.JobOption) (*millrace.Job[string], chan millrace.RunInfo) {
	started := make(chan millrace.RunInfo, 1000)
	return millrace.FireAndForget(r.Client, "endless", func(ctx context.Context, _ string) error {
		run, _ := millrace.RunFrom(ctx)
		started <- run
		<-ctx.Done()
		return ctx.Err()
	}, opts...), started
}

func (r *Rig) AwaitRuns(n int, condition string) {
	r.T.Helper()
	r.AwaitCount(n, "millrace_runs WHERE "+condition)
}

// LeaveRunsAsACrashWould gives every run an expired lease that nobody has handed back.
func (r *Rig) LeaveRunsAsACrashWould() {
	r.Exec("UPDATE millrace_runs SET lease_token = 1, locked_until = " + PastTimestamp)
}

// GiveRunsToAPeer leaves every run as a live peer's claim would.
func (r *Rig) GiveRunsToAPeer() {
	r.Exec("UPDATE millrace_runs SET lease_token = 1, locked_until = '2999-01-01T00:00:00.000Z'")
}

func Enqueue[A any](r *Rig, job *millrace.Job[A], args A, opts ...millrace.EnqueueOption) (id string) {
	r.T.Helper()
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		id, err = job.Enqueue(ctx, tx, args, opts...)
		return err
	}))
	return id
}

// Ticking registers a schedule that reports each tick.
func (r *Rig) Ticking(spec string, opts ...millrace.ScheduleOption) chan time.Time {
	ticks := make(chan time.Time, 10_000)
	require.NoError(r.T, r.Schedule("sync", spec, func(ctx context.Context) error {
		run, _ := millrace.RunFrom(ctx)
		ticks <- run.Tick
		return nil
	}, opts...))
	return ticks
}
