package runs_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
	erasestore "github.com/millrace/millrace/internal/store/erase"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/testkit/rig"
)

var errDeclined = errors.New("declined")

func decline(context.Context, string) error { return millrace.Permanent(errDeclined) }

func compensate(ctx context.Context, tx *millrace.Tx, order string, _ error) error {
	return rig.Applying(order)(ctx, tx)
}

func compensatedJob(r *rig.Rig, opts ...millrace.JobOption) *millrace.Job[string] {
	job := millrace.FireAndForget(r.Client, "charge", decline, append(opts, quickRetries())...)
	job.OnFailure(compensate)
	return job
}

func failRunsWithoutTheirHooks(r *rig.Rig) {
	r.Exec("UPDATE millrace_runs SET outcome = 'failed', failures = 1, last_error = 'declined', locked_until = NULL, finished_at = " + rig.TimeIn(0))
}

func TestTheHookCommitsWithTheFailureHoweverTheRunFailed(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "charge", func(ctx context.Context, how string) error {
			switch how {
			case "timeout":
				<-ctx.Done()
			case "permanent":
				return millrace.Permanent(errDeclined)
			case "success":
				return nil
			}
			return errDeclined
		}, millrace.JobAttempts(2), millrace.JobCrashes(1), millrace.JobTimeout(100*time.Millisecond), quickRetries())
		job.OnFailure(func(ctx context.Context, tx *millrace.Tx, how string, cause error) error {
			run, _ := millrace.RunFrom(ctx)
			var seenOutside string
			assert.NoError(t, r.DB().QueryRowContext(t.Context(), "SELECT coalesce(outcome, 'unfinished') FROM millrace_runs WHERE id = $1", run.ID).Scan(&seenOutside))
			return compensate(ctx, tx, fmt.Sprint(how, " ", run.Attempt, " ", errors.Is(cause, errDeclined), " ", seenOutside), cause)
		})
		rig.Enqueue(r, job, "crashes")
		r.LeaveRunsAsACrashWould()
		for _, how := range []string{"attempts", "timeout", "permanent", "success"} {
			rig.Enqueue(r, job, how)
		}
		r.Start()
		r.AwaitRuns(5, "outcome IS NOT NULL")
		require.ElementsMatch(t, []string{
			"crashes 1 false unfinished", "attempts 2 true unfinished", "timeout 2 true unfinished", "permanent 1 true unfinished",
		}, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestTheHookContinuesTheRunsTraceAndCanPublishEnqueueAndRaise(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r = r.Replica(millrace.WithTracerProvider(sdktrace.NewTracerProvider()))
		lineage := func(ctx context.Context) string {
			return millrace.CorrelationID(ctx) + " " + trace.SpanContextFromContext(ctx).TraceID().String()
		}
		job, mail := millrace.FireAndForget(r.Client, "charge", decline), r.RecordingJob("mail")
		type undone struct{}
		millrace.On(r.Client, func(ctx context.Context, _ undone) error { return r.WithTx(ctx, rig.Applying("raised")) })
		job.OnFailure(func(ctx context.Context, tx *millrace.Tx, _ string, _ error) error {
			_, err := mail.Enqueue(ctx, tx, lineage(ctx))
			return errors.Join(err, tx.Publish(ctx, rig.Event("a", "undone")), millrace.Raise(tx, undone{}))
		})
		var caller string
		require.NoError(t, r.Command(millrace.WithCorrelationID(t.Context(), "order-7"), func(ctx context.Context, tx *millrace.Tx) error {
			caller = lineage(ctx)
			_, err := job.Enqueue(ctx, tx, "")
			return err
		}))
		r.Start()
		r.Eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, []string{caller, "raised"}, r.Effects("a")) })
		require.Equal(t, 1, r.Count("millrace_outbox"))
	}, rig.RunsOnly)
}

func TestAHookThatFailsPanicsOrHangsIsAlarmedAndRetriedWithItsCause(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var mended atomic.Bool
		job := millrace.FireAndForget(r.Client, "charge", decline, millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
		job.OnFailure(func(ctx context.Context, tx *millrace.Tx, how string, cause error) error {
			if err := compensate(ctx, tx, fmt.Sprint(how, " ", errors.Is(cause, errDeclined)), cause); err != nil || mended.Load() {
				return err
			} else if how == "panic" {
				panic("boom")
			} else if how == "hang" {
				<-ctx.Done()
				return nil
			}
			return assert.AnError
		})
		r.Start()
		for _, how := range [][2]string{{"error", "assert.AnError"}, {"panic", "boom"}, {"hang", "time limit"}} {
			rig.Enqueue(r, job, how[0])
			r.AwaitRuns(1, "outcome = 'failed' AND hook_error LIKE '%"+how[1]+"%' AND hook_due_at > "+rig.TimeIn(20*time.Minute))
		}
		r.AwaitWarning("hook_owed", true)
		require.Empty(t, r.Effects("a"))
		mended.Store(true)
		r.Exec("UPDATE millrace_runs SET hook_due_at = " + rig.PastTimestamp)
		r.AwaitRuns(3, "hook_done_at IS NOT NULL")
		require.ElementsMatch(t, []string{"error true", "panic true", "hang true"}, r.Effects("a"))
		r.AwaitWarning("hook_owed", false)
	}, rig.RunsOnly, rig.ShortRunLeases)
}

func TestAHookThatHangsHoldsUpNoOtherRunOrHook(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly)
	hanging, hangs := make(chan struct{}, 1), make(chan struct{})
	defer close(hangs)
	job := millrace.FireAndForget(r.Client, "charge", decline, millrace.JobConcurrency(1))
	job.OnFailure(func(ctx context.Context, tx *millrace.Tx, order string, cause error) error {
		if order == "hang" {
			hanging <- struct{}{}
			<-hangs
		}
		return compensate(ctx, tx, order, cause)
	})
	rig.Enqueue(r, job, "hang")
	r.Start()
	rig.Receive(t, hanging)
	rig.Enqueue(r, job, "next")
	r.AwaitRuns(1, "hook_done_at IS NOT NULL")
	require.Equal(t, 1, r.Count("millrace_runs WHERE outcome IS NULL"), "the first hook still hangs")
}

func TestReplicasSweepUpWhatFailedWithoutItsHookExactlyOnce(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		replicas := []*rig.Rig{r, r.Replica(), r.Replica()}
		var job *millrace.Job[string]
		for _, replica := range replicas {
			job = millrace.FireAndForget(replica.Client, "charge", decline)
			job.OnFailure(func(ctx context.Context, tx *millrace.Tx, order string, cause error) error {
				assert.EqualError(t, cause, "declined")
				return compensate(ctx, tx, order, cause)
			})
		}
		orders := rig.Numbers(1, 30)
		for _, order := range orders {
			rig.Enqueue(r, job, order)
		}
		rig.Enqueue(r, millrace.FireAndForget(r.Replica().Client, "charge", decline), "enqueued with no hook")
		failRunsWithoutTheirHooks(r)
		for _, replica := range replicas {
			replica.Start()
		}
		r.AwaitRuns(len(orders), "hook_done_at IS NOT NULL")
		require.ElementsMatch(t, orders, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestOfTwoClaimsOnAHookOnlyOneSettlesIt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		rig.Enqueue(r, compensatedJob(r), "order")
		failRunsWithoutTheirHooks(r)
		s := r.Operator().Store
		late, found, err := runstore.ClaimHook(t.Context(), s, "charge", func(int) time.Duration { return 0 })
		require.NoError(t, err)
		require.True(t, found)
		r.Start()
		r.AwaitRuns(1, "hook_done_at IS NOT NULL")
		require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
			owed, err := runstore.SettleHook(t.Context(), tx, late.Lease)
			assert.False(t, owed)
			return err
		}))
	}, rig.RunsOnly)
}

func TestAClaimThatIsOvertakenDoesNotMakeTheHookOwedAgain(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		rig.Enqueue(r, compensatedJob(r), "order")
		failRunsWithoutTheirHooks(r)
		s := r.Operator().Store
		slow, _, err := runstore.ClaimHook(t.Context(), s, "charge", func(int) time.Duration { return 0 })
		require.NoError(t, err)
		settle := func() (owed bool) {
			require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) (err error) {
				owed, err = runstore.SettleHook(t.Context(), tx, slow.Lease)
				return err
			}))
			return owed
		}
		_, claimed, err := runstore.ClaimHook(t.Context(), s, "charge", func(int) time.Duration {
			require.True(t, settle(), "the slow try commits between a peer's look and its claim")
			return 0
		})
		require.NoError(t, err)
		require.False(t, settle(), "the hook would commit twice")
		require.False(t, claimed)
	}, rig.RunsOnly)
}

func TestARunThatOwesItsHookIsAlarmedAndOutlivesPruningAndErasure(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := compensatedJob(r)
		owing := rig.Enqueue(r, job, "undecodable", millrace.UniqueKey("customer"))
		rig.Enqueue(r, r.RecordingJob("mail"), "")
		failRunsWithoutTheirHooks(r)
		r.Exec("UPDATE millrace_runs SET args = '7', finished_at = " + rig.PastTimestamp)
		r.Start()
		r.AwaitRuns(0, "kind = 'mail'")
		r.AwaitRuns(1, "hook_error LIKE '%cannot decode%' AND hook_tries > 1")
		r.AwaitWarning("hook_owed", true)
		s := r.Operator().Store
		erased, err := erasestore.Erase(t.Context(), s, erasestore.Erasure{Key: "customer"})
		require.NoError(t, err)
		require.Equal(t, erasestore.Erased{RunsLeft: 1}, erased)
		r.OperateOnRun(admin.Operator.CancelRuns, owing)
		r.AwaitWarning("hook_owed", false)
	}, rig.RunsOnly)
}

func TestAnOperatorCanRetryOrWriteOffARunBeforeItsHookButNotRetryItAfter(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := compensatedJob(r)
		retried, writtenOff := rig.Enqueue(r, job, "retried"), rig.Enqueue(r, job, "written off")
		failRunsWithoutTheirHooks(r)
		r.OperateOnRun(admin.Operator.RetryRuns, retried)
		r.OperateOnRun(admin.Operator.CancelRuns, writtenOff)
		r.Start()
		r.AwaitRuns(1, "hook_done_at IS NOT NULL")
		operator := r.Operator()
		_, err := operator.RetryRuns(t.Context(), admin.Selection{IDs: []string{retried}})
		require.ErrorContains(t, err, "has been compensated")
		changed, err := operator.RetryRuns(t.Context(), admin.Selection{All: true})
		require.NoError(t, err)
		require.Zero(t, changed.Count)
		require.Contains(t, changed.Reason, "compensated")
		r.OperateOnRun(admin.Operator.CancelRuns, retried)
		require.Equal(t, []string{"retried"}, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestAMistakenHookFailsRun(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := compensatedJob(r)
		job.OnFailure(compensate)
		require.ErrorContains(t, r.Run(t.Context()), "has one already")
	}, rig.RunsOnly)
}
