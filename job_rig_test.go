package millrace_test

import (
	"context"
	"log/slog"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
)

const (
	shortRunLease = 2 * time.Second
	pastTimestamp = "'2001-01-01T00:00:00.000Z'"
)

func runsOnly(c *millrace.Config) { c.Forwarder.Enabled, c.Runs.Poll = false, 20*time.Millisecond }

func shortRunLeases(c *millrace.Config) { c.Runs.Lease = shortRunLease }

// applying is a transaction that adds value to the effects of "a".
func applying(value string) func(context.Context, *millrace.Tx) error {
	return func(ctx context.Context, tx *millrace.Tx) error { return apply(ctx, tx, event("a", value)) }
}

// recordingJob registers a job that adds its argument to the effects of "a".
func (r *rig) recordingJob(kind string, opts ...millrace.JobOption) *millrace.Job[string] {
	return millrace.FireAndForget(r.Client, kind, func(ctx context.Context, value string) error { return r.WithTx(ctx, applying(value)) }, opts...)
}

// endlessJob registers a job that works until its context ends, and reports each start.
func (r *rig) endlessJob(opts ...millrace.JobOption) (*millrace.Job[string], chan millrace.RunInfo) {
	started := make(chan millrace.RunInfo, 1000)
	return millrace.FireAndForget(r.Client, "endless", func(ctx context.Context, _ string) error {
		run, _ := millrace.RunFrom(ctx)
		started <- run
		<-ctx.Done()
		return ctx.Err()
	}, opts...), started
}

func (r *rig) awaitRuns(n int, condition string) {
	r.t.Helper()
	r.awaitCount(n, "millrace_runs WHERE "+condition)
}

// leaveRunsAsACrashWould gives every run an expired lease that nobody has handed back.
func (r *rig) leaveRunsAsACrashWould() {
	r.exec("UPDATE millrace_runs SET lease_token = 1, locked_until = " + pastTimestamp)
}

// giveRunsToAPeer leaves every run as a live peer's claim would.
func (r *rig) giveRunsToAPeer() {
	r.exec("UPDATE millrace_runs SET lease_token = 1, locked_until = '2999-01-01T00:00:00.000Z'")
}

func (r *rig) operateOnRun(action func(admin.Operator, context.Context, admin.Selection) (admin.Changed, error), id string) {
	r.t.Helper()
	s, err := store.Open(r.t.Context(), config.Database{URL: r.cfg.Database.URL, MaxConnections: 2}, slog.New(slog.DiscardHandler))
	require.NoError(r.t, err)
	defer func() { assert.NoError(r.t, s.Close()) }()
	_, err = action(admin.Operator{Store: s}, r.t.Context(), admin.Selection{IDs: []string{id}})
	require.NoError(r.t, err)
}
