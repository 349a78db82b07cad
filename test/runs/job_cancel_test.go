package runs_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func cancelRun(r *rig.Rig, job *millrace.Job[string], id string) (cancelled bool) {
	r.T.Helper()
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		cancelled, err = job.Cancel(ctx, tx, id)
		return err
	}))
	return cancelled
}

func TestCancelTakesEffectWithItsTransactionAndOnlyOnItsOwnJob(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, other := r.RecordingJob("charge"), r.RecordingJob("mail")
		id := rig.Enqueue(r, job, "", millrace.StartAfter(time.Hour))
		own, err := r.DB().BeginTx(t.Context(), nil)
		require.NoError(t, err)
		cancelled, err := job.Cancel(t.Context(), r.Bind(own), id)
		require.NoError(t, err)
		require.True(t, cancelled)
		require.NoError(t, own.Rollback())
		require.False(t, cancelRun(r, other, id))
		require.False(t, cancelRun(r, job, "unknown"))
		require.False(t, cancelRun(r, job, "\x00\xff"))
		require.Equal(t, 1, r.Count("millrace_runs WHERE cancelled_at IS NULL"))
		require.True(t, cancelRun(r, job, id))
		require.False(t, cancelRun(r, job, id))
		require.Equal(t, 1, r.Count("millrace_runs WHERE outcome = 'cancelled'"))
		_, err = job.Cancel(t.Context(), nil, id)
		require.ErrorContains(t, err, "tx is nil")
	}, rig.RunsOnly)
}

func TestCancelStopsARunThatHasStartedButReportsFalse(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		endless, started := r.EndlessJob()
		endless.OnFailure(compensate)
		failing := millrace.FireAndForget(r.Client, "failing", func(context.Context, string) error { return assert.AnError },
			millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
		handedBack := rig.Enqueue(r, endless, "")
		r.GiveRunsToAPeer()
		r.Exec("UPDATE millrace_runs SET lease_token = NULL, locked_until = NULL") // as a worker does when it stops
		require.False(t, cancelRun(r, endless, handedBack))
		running, resting := rig.Enqueue(r, endless, ""), rig.Enqueue(r, failing, "")
		r.Start()
		rig.Receive(t, started)
		r.AwaitRuns(1, "failures = 1")
		require.False(t, cancelRun(r, endless, running))
		require.False(t, cancelRun(r, failing, resting))
		r.AwaitRuns(3, "outcome = 'cancelled'")
		require.Empty(t, r.Effects("a"))
	}, rig.RunsOnly, rig.ShortRunLeases)
}

func TestARunThatCancelCalledOffNeverStartsWhileWorkersClaim(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var started sync.Map
		job := millrace.FireAndForget(r.Client, "charge", func(ctx context.Context, _ string) error {
			run, _ := millrace.RunFrom(ctx)
			started.Store(run.ID, true)
			return nil
		})
		r.Start()
		var calledOff []string
		for i := range 60 {
			id := rig.Enqueue(r, job, "", millrace.StartAfter(time.Duration(i%10)*time.Millisecond))
			if cancelRun(r, job, id) {
				calledOff = append(calledOff, id)
			}
		}
		r.AwaitRuns(0, "outcome IS NULL")
		for _, id := range calledOff {
			_, hasStarted := started.Load(id)
			require.False(t, hasStarted)
		}
	}, rig.RunsOnly)
}

// A crash of the database that lost the claim would leave a run that has started looking as if it had not.
func TestARunStartsOnlyOnceItsClaimIsOnDisk(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly)
	r.Exec("CREATE TABLE claims (synchronous_commit text)")
	r.Exec(`CREATE FUNCTION note_claim() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN INSERT INTO claims VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$`)
	r.Exec(`CREATE TRIGGER note_claim AFTER UPDATE ON millrace_runs FOR EACH ROW
		WHEN (OLD.lease_token IS NULL AND NEW.lease_token IS NOT NULL) EXECUTE FUNCTION note_claim()`)
	rig.Enqueue(r, r.RecordingJob("charge"), "")
	r.Start()
	r.AwaitRuns(1, "outcome = 'succeeded'")
	require.Equal(t, []string{"on"}, r.Column("SELECT synchronous_commit FROM claims"))
}

func TestARunThatCancelsItselfAndThenFailsGetsNoHook(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var job *millrace.Job[string]
		job = millrace.FireAndForget(r.Client, "charge", func(ctx context.Context, _ string) error {
			assert.NoError(t, r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				run, _ := millrace.RunFrom(ctx)
				cancelled, err := job.Cancel(ctx, tx, run.ID)
				assert.False(t, cancelled)
				return err
			}))
			return decline(ctx, "")
		})
		job.OnFailure(compensate)
		rig.Enqueue(r, job, "")
		r.Start()
		r.AwaitRuns(1, "outcome = 'cancelled'")
		require.Empty(t, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestCancellingARunThatHoldsTheCallersRowDoesNotDeadlockForEver(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly)
	r.Exec("CREATE TABLE orders AS SELECT 0 AS changes")
	const change = "UPDATE orders SET changes = changes + 1"
	holdsOrder, holdsRun := make(chan struct{}, 10), make(chan struct{})
	job := millrace.FireAndForget(r.Client, "charge", func(ctx context.Context, _ string) error {
		return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			err := rig.ExecIn(ctx, tx, change)
			holdsOrder <- struct{}{}
			<-holdsRun
			return err
		})
	})
	id := rig.Enqueue(r, job, "")
	r.Start()
	rig.Receive(t, holdsOrder)
	proceed := sync.OnceFunc(func() { close(holdsRun) })
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		cancelled, err := job.Cancel(ctx, tx, id)
		assert.False(t, cancelled)
		if proceed(); err != nil {
			return err
		}
		return rig.ExecIn(ctx, tx, change)
	}))
	r.AwaitRuns(1, "outcome IS NOT NULL")
}

func TestARunEnqueuedAfterACancelDoesTheWorkThoughItsKeysLastRunIsUnderWay(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		started, release := make(chan string, 2), make(chan struct{})
		job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, text string) error {
			if started <- text; text == "new" {
				return nil
			}
			select {
			case <-release:
			case <-t.Context().Done():
			}
			return decline(ctx, "")
		})
		old := rig.Enqueue(r, job, "old", millrace.UniqueKey("offer-7"))
		r.Start()
		rig.Receive(t, started)
		require.False(t, cancelRun(r, job, old))
		require.NotEqual(t, old, rig.Enqueue(r, job, "new", millrace.UniqueKey("offer-7")))
		require.Equal(t, "new", rig.Receive(t, started))
		close(release)
		r.AwaitRuns(0, "outcome IS NULL")
		require.Equal(t, []string{"cancelled", "succeeded"}, r.Column("SELECT outcome FROM millrace_runs WHERE unique_key = 'offer-7' ORDER BY seq"))
	}, rig.RunsOnly)
}

func TestACancelledRunThatFailsBeforeItsWorkerHearsEndsAsCancelled(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var job *millrace.Job[string]
		job = millrace.FireAndForget(r.Client, "charge", func(ctx context.Context, _ string) error {
			run, _ := millrace.RunFrom(ctx)
			assert.False(t, cancelRun(r, job, run.ID))
			return decline(ctx, "")
		})
		rig.Enqueue(r, job, "")
		stop := r.Start()
		r.AwaitRuns(0, "outcome IS NULL")
		require.Equal(t, []string{"cancelled"}, r.Column("SELECT outcome FROM millrace_runs"))
		stop()
		require.NotContains(t, r.Logs.String(), "failed for good")
	}, rig.RunsOnly)
}
