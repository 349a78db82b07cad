package runs_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// startHeldRuns returns once so many runs have started. They all succeed when release is called.
func startHeldRuns(t *testing.T, r *rig.Rig, count int) (job *millrace.Job[string], ids []string, release func()) {
	started, proceed := make(chan struct{}, count), make(chan struct{})
	job = millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ string) error {
		started <- struct{}{}
		select {
		case <-proceed:
		case <-ctx.Done():
		}
		return nil
	}, millrace.JobConcurrency(count))
	for range count {
		ids = append(ids, rig.Enqueue(r, job, ""))
	}
	r.Start()
	for range count {
		rig.Receive(t, started)
	}
	return job, ids, func() { close(proceed) }
}

func TestRunsThatSucceedTogetherShareATransaction(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly)
	_, _, release := startHeldRuns(t, r, 100)
	release()
	r.AwaitRuns(100, "outcome = 'succeeded' AND finished_at IS NOT NULL AND lease_token IS NULL AND locked_until IS NULL")
	require.Less(t, r.Count("(SELECT DISTINCT xmin::text FROM millrace_runs) transactions"), 100)
}

func TestALostRunIsNotEndedWithTheOthersOfItsClaim(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		_, ids, release := startHeldRuns(t, r, 10)
		r.Exec("UPDATE millrace_runs SET lease_token = 1 WHERE id = '" + ids[4] + "'")
		release()
		r.AwaitLog("passed to another worker")
		r.AwaitRuns(9, "outcome = 'succeeded'")
		require.Equal(t, 1, r.Count("millrace_runs WHERE outcome IS NULL AND lease_token = 1"))
	}, rig.RunsOnly)
}

func TestARunThatATransactionHasLockedHoldsUpNoOtherSuccess(t *testing.T) {
	// No limit that follows from this lease ends a wait for the lock.
	r := rig.OnPostgres(t, rig.RunsOnly, func(c *millrace.Config) { c.Runs.Lease = time.Hour })
	job, ids, release := startHeldRuns(t, r, 10)
	own, err := r.DB().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer own.Rollback()
	_, err = job.Cancel(t.Context(), r.Bind(own), ids[4])
	require.NoError(t, err)
	release()
	r.AwaitRuns(9, "outcome = 'succeeded'")
	require.NoError(t, own.Rollback())
	r.AwaitRuns(10, "outcome = 'succeeded' AND crashes = 0")
}
