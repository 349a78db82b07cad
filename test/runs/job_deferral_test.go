package runs_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestRetryAfterSpendsNoAttemptAndIsAlarmedWhenItLasts(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "charge", func(context.Context, int) error {
			return fmt.Errorf("the bank: %w", millrace.RetryAfter(3*time.Hour, assert.AnError))
		}, millrace.JobAttempts(1))
		rig.Enqueue(r, job, 0)
		r.Start()
		waits := "outcome IS NULL AND failures = 0 AND last_error LIKE '%retry after 3h%' AND due_at > " + rig.TimeIn(2*time.Hour)
		r.AwaitRuns(1, waits)
		require.Empty(t, r.Warnings())
		r.Exec("UPDATE millrace_runs SET deferred_at = " + rig.PastTimestamp + ", due_at = " + rig.PastTimestamp)
		r.AwaitRuns(1, waits)
		r.AwaitWarning("runs_deferred", true)
		r.Eventually(func(t *assert.CollectT) {
			metrics := r.AdminPage("/metrics")
			assert.Regexp(t, `millrace_runs_deferred\{.*\} 1`, metrics)
			assert.Regexp(t, `millrace_runs_attempts_total\{.*outcome="deferred".*\} 2`, metrics)
		})
	}, rig.RunsOnly)
}

func TestALongAttemptAfterOneRetryAfterRaisesNoWarning(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		endless, started := r.EndlessJob()
		rig.Enqueue(r, endless, "")
		r.Exec("UPDATE millrace_runs SET deferred_at = " + rig.PastTimestamp + ", due_at = " + rig.PastTimestamp)
		r.Start()
		rig.Receive(t, started)
		require.Empty(t, r.Warnings())
	}, rig.RunsOnly)
}

func TestRetryAfterNoTimeStillWaits(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "charge", func(_ context.Context, d time.Duration) error { return millrace.RetryAfter(d, nil) })
		rig.Enqueue(r, job, 0)
		rig.Enqueue(r, job, -time.Hour)
		r.Start()
		r.AwaitRuns(2, "failures = 0 AND due_at > deferred_at")
	}, rig.RunsOnly)
}

func TestPermanentWinsOverRetryAfter(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "charge", func(_ context.Context, outermost bool) error {
			if outermost {
				return millrace.Permanent(millrace.RetryAfter(time.Hour, errDeclined))
			}
			return millrace.RetryAfter(time.Hour, millrace.Permanent(errDeclined))
		})
		rig.Enqueue(r, job, true)
		rig.Enqueue(r, job, false)
		r.Start()
		r.AwaitRuns(2, "outcome = 'failed'")
	}, rig.RunsOnly)
}

func TestTheClockMenderCutsBackoffsButNotRetryAfter(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := compensatedJob(r)
		farAhead := rig.TimeIn(48 * time.Hour)
		rig.Enqueue(r, job, "hook")
		failRunsWithoutTheirHooks(r)
		r.Exec("UPDATE millrace_runs SET hook_due_at = " + farAhead)
		deferred := rig.Enqueue(r, job, "deferred")
		rig.Enqueue(r, job, "backoff")
		r.Exec("UPDATE millrace_runs SET last_error = 'busy', due_at = " + farAhead)
		r.Exec("UPDATE millrace_runs SET deferred_at = created_at WHERE id = $1", deferred)
		r.Start()
		r.AwaitRuns(2, "hook_done_at IS NOT NULL")
		require.Equal(t, []string{deferred}, r.Column("SELECT id FROM millrace_runs WHERE outcome IS NULL AND due_at = "+farAhead))
	}, rig.RunsOnly)
}
