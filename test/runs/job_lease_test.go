package runs_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAWorkerThatLostItsRunWritesNothingMoreEvenIfItIgnoresItsContext(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		proceed, results := make(chan struct{}), make(chan error, 3)
		rig.Enqueue(r, millrace.Durable(r.Client, "import", func(ctx context.Context, _ int, cp *millrace.Checkpointer[int]) error {
			ctx = context.WithoutCancel(ctx)
			results <- cp.Save(ctx, 1)
			<-proceed
			results <- cp.Save(ctx, 2)
			results <- r.WithTx(ctx, rig.Applying("late"))
			return nil
		}), 0)
		r.Start()
		require.NoError(t, rig.Receive(t, results))
		r.GiveRunsToAPeer()
		close(proceed)
		require.ErrorIs(t, rig.Receive(t, results), runstore.ErrLeaseLost)
		require.ErrorIs(t, rig.Receive(t, results), runstore.ErrLeaseLost)
		r.AwaitLog("passed to another worker")
		require.Empty(t, r.Effects("a"))
		require.Equal(t, 1, r.Count("millrace_runs WHERE outcome IS NULL AND checkpoint = '1' AND lease_token = 1"))
	}, rig.RunsOnly)
}

func TestATakeoverDuringWithTxUndoesIt(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly) // on SQLite nobody else can write meanwhile
	result := make(chan error, 1)
	rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
		result <- r.WithTx(context.WithoutCancel(ctx), func(ctx context.Context, tx *millrace.Tx) error {
			defer r.GiveRunsToAPeer()
			return rig.Applying("late")(ctx, tx)
		})
		return nil
	}), 0)
	r.Start()
	require.ErrorIs(t, rig.Receive(t, result), runstore.ErrLeaseLost)
	require.Empty(t, r.Effects("a"))
}

func TestARunFarLongerThanItsLeaseIsNotTakenOver(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, started := r.EndlessJob()
		rig.Enqueue(r, job, "")
		r.Start()
		rig.Receive(t, started)
		peer := r.Replica()
		_, stolen := peer.EndlessJob()
		peer.Start()
		r.AwaitRuns(1, "locked_until > '"+time.Now().UTC().Add(4*rig.ShortRunLease).Format("2006-01-02T15:04:05.000Z")+"'")
		require.Empty(t, stolen)
		require.Empty(t, started)
	}, rig.RunsOnly, rig.ShortRunLeases)
}

func TestCrashesHaveALimitOfTheirOwn(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, started := r.EndlessJob(millrace.JobAttempts(1), millrace.JobCrashes(3))
		rig.Enqueue(r, job, "")
		for range 2 {
			r.LeaveRunsAsACrashWould()
			stop := r.Start()
			require.Equal(t, 1, rig.Receive(t, started).Attempt)
			stop()
		}
		r.LeaveRunsAsACrashWould()
		r.Start()
		r.AwaitRuns(1, "outcome = 'failed' AND crashes = 3 AND failures = 0 AND last_error LIKE '%crashed%3 times'")
		require.Empty(t, started)
	}, rig.RunsOnly)
}

func TestFiftyGracefulRestartsSpendNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, started := r.EndlessJob(millrace.JobAttempts(1), millrace.JobCrashes(1))
		rig.Enqueue(r, job, "")
		for range 50 {
			stop := r.Start()
			rig.Receive(t, started)
			stop()
			require.Equal(t, 1, r.Count("millrace_runs WHERE outcome IS NULL AND locked_until IS NULL AND failures + crashes = 0"))
		}
	}, rig.RunsOnly)
}

func TestARunWhoseTransactionOutlastsTheLeaseDoesNotRepeatForEver(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				time.Sleep(rig.ShortRunLease * 3 / 2)
				return rig.Applying("late")(ctx, tx)
			})
		}, millrace.JobAttempts(1), millrace.JobCrashes(1)), 0)
		r.Start()
		r.AwaitRuns(1, "outcome = 'failed' AND last_error LIKE '%lease%'")
		require.Empty(t, r.Effects("a"))
	}, rig.RunsOnly, rig.ShortRunLeases)
}

func TestASerializableTransactionCommitsAcrossAHeartbeat(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		const overAHeartbeat = 2500 * time.Millisecond
		rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				time.Sleep(overAHeartbeat)
				return rig.Applying("slow")(ctx, tx)
			}, millrace.Isolation(sql.LevelSerializable))
		}, millrace.JobAttempts(1)), 0)
		r.Start()
		r.AwaitRuns(1, "outcome IS NOT NULL")
		require.Equal(t, []string{"slow"}, r.Effects("a"))
	}, rig.RunsOnly)
}
