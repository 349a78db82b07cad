package runs_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestErrorsPanicsAndTimeoutsSpendAttempts(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, how string) error {
			switch how {
			case "panic":
				panic("boom")
			case "hang":
				<-ctx.Done()
			case "permanent":
				return millrace.Permanent(errors.New("no such address"))
			}
			return errors.New("refused")
		}, millrace.JobAttempts(3), millrace.JobTimeout(100*time.Millisecond), quickRetries())
		for _, how := range []string{"error", "panic", "hang", "permanent"} {
			rig.Enqueue(r, job, how)
		}
		r.Start()
		r.AwaitRuns(4, "outcome = 'failed' AND crashes = 0")
		got := r.Column("SELECT failures || ' ' || last_error FROM millrace_runs ORDER BY seq")
		for i, want := range []string{"^3 .*refused", "^3 .*panic: boom", "^3 .*time limit of 100ms", "^1 .*no such address"} {
			assert.Regexp(t, want, got[i])
		}
	}, rig.RunsOnly)
}

func TestAFailedRunWaitsOutItsBackoffUnlessAnOperatorRetriesIt(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "mail", func(context.Context, int) error { return assert.AnError },
			millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
		id := rig.Enqueue(r, job, 0)
		r.Start()
		r.AwaitRuns(1, "failures = 1 AND due_at > '"+time.Now().UTC().Add(20*time.Minute).Format(time.RFC3339)+"'")
		r.OperateOnRun(admin.Operator.RetryRuns, id)
		r.AwaitRuns(1, "failures = 2")
	}, rig.RunsOnly)
}

func TestAWorkerClaimsOnlyKindsThatItKnowsAndHasRoomFor(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		rig.Enqueue(r, r.Replica().RecordingJob("of a newer build"), "")
		rig.Enqueue(r, r.RecordingJob("enqueue only", millrace.JobConcurrency(0)), "")
		endless, started := r.EndlessJob(millrace.JobConcurrency(2))
		for range 5 {
			rig.Enqueue(r, endless, "")
		}
		marker := r.RecordingJob("marker")
		r.Start()
		rig.Receive(t, started)
		rig.Enqueue(r, marker, "")
		r.AwaitRuns(1, "kind = 'marker' AND outcome = 'succeeded'")
		require.Equal(t, []string{"endless", "endless"}, r.Column("SELECT kind FROM millrace_runs WHERE lease_token IS NOT NULL"))
		require.Equal(t, 7, r.Count("millrace_runs WHERE outcome IS NULL AND failures = 0"))
	}, rig.RunsOnly)
}

func TestWhatNoLongerDecodesFailsItsRunAndStaysStored(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		job := millrace.Durable(r.Client, "import", func(context.Context, int, *millrace.Checkpointer[int]) error { return nil })
		r.Exec(`UPDATE millrace_runs SET args = '"old"' WHERE id = $1`, rig.Enqueue(r, job, 1))
		r.Exec(`UPDATE millrace_runs SET checkpoint = '{' WHERE id = $1`, rig.Enqueue(r, job, 2))
		rig.Enqueue(r, job, 3)
		r.Start()
		r.AwaitRuns(1, `outcome = 'failed' AND failures = 1 AND args = '"old"' AND last_error LIKE '%cannot decode%arguments into int%'`)
		r.AwaitRuns(1, `outcome = 'failed' AND failures = 1 AND checkpoint = '{' AND last_error LIKE '%cannot decode%checkpoint into int%'`)
		r.AwaitRuns(1, "outcome = 'succeeded'")
	}, rig.RunsOnly)
}

func TestACancelEndsAWaitingRunAndInterruptsARunningOne(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, started := r.EndlessJob()
		r.OperateOnRun(admin.Operator.CancelRuns, rig.Enqueue(r, job, "waiting"))
		running := rig.Enqueue(r, job, "running")
		r.Start()
		require.Equal(t, millrace.RunInfo{ID: running, Kind: "endless", Attempt: 1}, rig.Receive(t, started))
		r.OperateOnRun(admin.Operator.CancelRuns, running)
		r.AwaitRuns(2, "outcome = 'cancelled' AND failures = 0")
		require.Empty(t, started)
	}, rig.RunsOnly)
}

func TestACancelSurvivesATakeover(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		id := rig.Enqueue(r, r.RecordingJob("mail"), "sent")
		r.GiveRunsToAPeer()
		r.OperateOnRun(admin.Operator.CancelRuns, id)
		require.Equal(t, 1, r.Count("millrace_runs WHERE outcome IS NULL"))
		r.LeaveRunsAsACrashWould()
		r.Start()
		r.AwaitRuns(1, "outcome IS NOT NULL")
		require.Equal(t, []string{"cancelled"}, r.Column("SELECT outcome FROM millrace_runs"))
		require.Empty(t, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestRetentionRemovesOnlyRunsThatFinishedLongAgo(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := r.RecordingJob("mail", millrace.JobConcurrency(0))
		waiting, recent, old := rig.Enqueue(r, job, ""), rig.Enqueue(r, job, ""), rig.Enqueue(r, job, "")
		r.OperateOnRun(admin.Operator.CancelRuns, recent)
		r.Exec("UPDATE millrace_runs SET created_at = " + rig.PastTimestamp + ", due_at = " + rig.PastTimestamp)
		r.Exec("UPDATE millrace_runs SET outcome = 'succeeded', finished_at = "+rig.PastTimestamp+" WHERE id = $1", old)
		r.Start()
		r.AwaitRuns(0, "outcome = 'succeeded'")
		require.Equal(t, []string{waiting, recent}, r.Column("SELECT id FROM millrace_runs ORDER BY seq"))
	}, rig.RunsOnly)
}
