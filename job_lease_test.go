package millrace_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/store"
)

func TestAWorkerThatLostItsRunWritesNothingMoreEvenIfItIgnoresItsContext(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		proceed, results := make(chan struct{}), make(chan error, 3)
		enqueue(r, millrace.Durable(r.Client, "import", func(ctx context.Context, _ int, cp *millrace.Checkpointer[int]) error {
			ctx = context.WithoutCancel(ctx)
			results <- cp.Save(ctx, 1)
			<-proceed
			results <- cp.Save(ctx, 2)
			results <- r.WithTx(ctx, applying("late"))
			return nil
		}), 0)
		r.start()
		require.NoError(t, receive(t, results))
		r.giveRunsToAPeer()
		close(proceed)
		require.ErrorIs(t, receive(t, results), store.ErrLeaseLost)
		require.ErrorIs(t, receive(t, results), store.ErrLeaseLost)
		r.awaitLog("passed to another worker")
		require.Empty(t, r.effects("a"))
		require.Equal(t, 1, r.count("millrace_runs WHERE outcome IS NULL AND checkpoint = '1' AND lease_token = 1"))
	}, runsOnly)
}

func TestATakeoverDuringWithTxUndoesIt(t *testing.T) {
	r := onPostgres(t, runsOnly) // on SQLite nobody else can write meanwhile
	result := make(chan error, 1)
	enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
		result <- r.WithTx(context.WithoutCancel(ctx), func(ctx context.Context, tx *millrace.Tx) error {
			defer r.giveRunsToAPeer()
			return applying("late")(ctx, tx)
		})
		return nil
	}), 0)
	r.start()
	require.ErrorIs(t, receive(t, result), store.ErrLeaseLost)
	require.Empty(t, r.effects("a"))
}

func TestARunFarLongerThanItsLeaseIsNotTakenOver(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, started := r.endlessJob()
		enqueue(r, job, "")
		r.start()
		receive(t, started)
		peer := r.replica()
		_, stolen := peer.endlessJob()
		peer.start()
		r.awaitRuns(1, "locked_until > '"+time.Now().UTC().Add(4*shortRunLease).Format("2006-01-02T15:04:05.000Z")+"'")
		require.Empty(t, stolen)
		require.Empty(t, started)
	}, runsOnly, shortRunLeases)
}

func TestCrashesHaveALimitOfTheirOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, started := r.endlessJob(millrace.JobAttempts(1), millrace.JobCrashes(3))
		enqueue(r, job, "")
		for range 2 {
			r.leaveRunsAsACrashWould()
			stop := r.start()
			require.Equal(t, 1, receive(t, started).Attempt)
			stop()
		}
		r.leaveRunsAsACrashWould()
		r.start()
		r.awaitRuns(1, "outcome = 'failed' AND crashes = 3 AND failures = 0 AND last_error LIKE '%crashed%3 times'")
		require.Empty(t, started)
	}, runsOnly)
}

func TestFiftyGracefulRestartsSpendNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, started := r.endlessJob(millrace.JobAttempts(1), millrace.JobCrashes(1))
		enqueue(r, job, "")
		for range 50 {
			stop := r.start()
			receive(t, started)
			stop()
			require.Equal(t, 1, r.count("millrace_runs WHERE outcome IS NULL AND locked_until IS NULL AND failures + crashes = 0"))
		}
	}, runsOnly)
}

func TestARunWhoseTransactionOutlastsTheLeaseDoesNotRepeatForEver(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				time.Sleep(shortRunLease * 3 / 2)
				return applying("late")(ctx, tx)
			})
		}, millrace.JobAttempts(1), millrace.JobCrashes(1)), 0)
		r.start()
		r.awaitRuns(1, "outcome = 'failed' AND last_error LIKE '%lease%'")
		require.Empty(t, r.effects("a"))
	}, runsOnly, shortRunLeases)
}

func TestASerializableTransactionCommitsAcrossAHeartbeat(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const overAHeartbeat = 2500 * time.Millisecond
		enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				time.Sleep(overAHeartbeat)
				return applying("slow")(ctx, tx)
			}, millrace.Isolation(sql.LevelSerializable))
		}, millrace.JobAttempts(1)), 0)
		r.start()
		r.awaitRuns(1, "outcome IS NOT NULL")
		require.Equal(t, []string{"slow"}, r.effects("a"))
	}, runsOnly)
}
