package millrace_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
)

func TestErrorsPanicsAndTimeoutsSpendAttempts(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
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
			enqueue(r, job, how)
		}
		r.start()
		r.awaitRuns(4, "outcome = 'failed' AND crashes = 0")
		got := r.column("SELECT failures || ' ' || last_error FROM millrace_runs ORDER BY seq")
		for i, want := range []string{"^3 .*refused", "^3 .*panic: boom", "^3 .*time limit of 100ms", "^1 .*no such address"} {
			assert.Regexp(t, want, got[i])
		}
	}, runsOnly)
}

func TestAFailedRunWaitsOutItsBackoffUnlessAnOperatorRetriesIt(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		job := millrace.FireAndForget(r.Client, "mail", func(context.Context, int) error { return assert.AnError },
			millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
		id := enqueue(r, job, 0)
		r.start()
		r.awaitRuns(1, "failures = 1 AND due_at > '"+time.Now().UTC().Add(20*time.Minute).Format(time.RFC3339)+"'")
		r.operateOnRun(admin.Operator.RetryRuns, id)
		r.awaitRuns(1, "failures = 2")
	}, runsOnly)
}

func TestAWorkerClaimsOnlyKindsThatItKnowsAndHasRoomFor(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		enqueue(r, r.replica().recordingJob("of a newer build"), "")
		enqueue(r, r.recordingJob("enqueue only", millrace.JobConcurrency(0)), "")
		endless, started := r.endlessJob(millrace.JobConcurrency(2))
		for range 5 {
			enqueue(r, endless, "")
		}
		marker := r.recordingJob("marker")
		r.start()
		receive(t, started)
		enqueue(r, marker, "")
		r.awaitRuns(1, "kind = 'marker' AND outcome = 'succeeded'")
		require.Equal(t, []string{"endless", "endless"}, r.column("SELECT kind FROM millrace_runs WHERE lease_token IS NOT NULL"))
		require.Equal(t, 7, r.count("millrace_runs WHERE outcome IS NULL AND failures = 0"))
	}, runsOnly)
}

func TestWhatNoLongerDecodesFailsItsRunAndStaysStored(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		job := millrace.Durable(r.Client, "import", func(context.Context, int, *millrace.Checkpointer[int]) error { return nil })
		r.exec(`UPDATE millrace_runs SET args = '"old"' WHERE id = $1`, enqueue(r, job, 1))
		r.exec(`UPDATE millrace_runs SET checkpoint = '{' WHERE id = $1`, enqueue(r, job, 2))
		enqueue(r, job, 3)
		r.start()
		r.awaitRuns(1, `outcome = 'failed' AND failures = 1 AND args = '"old"' AND last_error LIKE '%cannot decode%arguments into int%'`)
		r.awaitRuns(1, `outcome = 'failed' AND failures = 1 AND checkpoint = '{' AND last_error LIKE '%cannot decode%checkpoint into int%'`)
		r.awaitRuns(1, "outcome = 'succeeded'")
	}, runsOnly)
}

func TestACancelEndsAWaitingRunAndInterruptsARunningOne(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, started := r.endlessJob()
		r.operateOnRun(admin.Operator.CancelRuns, enqueue(r, job, "waiting"))
		running := enqueue(r, job, "running")
		r.start()
		require.Equal(t, millrace.RunInfo{ID: running, Kind: "endless", Attempt: 1}, receive(t, started))
		r.operateOnRun(admin.Operator.CancelRuns, running)
		r.awaitRuns(2, "outcome = 'cancelled' AND failures = 0")
		require.Empty(t, started)
	}, runsOnly)
}

func TestACancelSurvivesATakeover(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		id := enqueue(r, r.recordingJob("mail"), "sent")
		r.giveRunsToAPeer()
		r.operateOnRun(admin.Operator.CancelRuns, id)
		require.Equal(t, 1, r.count("millrace_runs WHERE outcome IS NULL"))
		r.leaveRunsAsACrashWould()
		r.start()
		r.awaitRuns(1, "outcome IS NOT NULL")
		require.Equal(t, []string{"cancelled"}, r.column("SELECT outcome FROM millrace_runs"))
		require.Empty(t, r.effects("a"))
	}, runsOnly)
}

func TestRetentionRemovesOnlyRunsThatFinishedLongAgo(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job := r.recordingJob("mail", millrace.JobConcurrency(0))
		waiting, recent, old := enqueue(r, job, ""), enqueue(r, job, ""), enqueue(r, job, "")
		r.operateOnRun(admin.Operator.CancelRuns, recent)
		r.exec("UPDATE millrace_runs SET created_at = " + pastTimestamp + ", due_at = " + pastTimestamp)
		r.exec("UPDATE millrace_runs SET outcome = 'succeeded', finished_at = "+pastTimestamp+" WHERE id = $1", old)
		r.start()
		r.awaitRuns(0, "outcome = 'succeeded'")
		require.Equal(t, []string{waiting, recent}, r.column("SELECT id FROM millrace_runs ORDER BY seq"))
	}, runsOnly)
}
