package main

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestRetryingAFailedRunResumesItFromItsCheckpoint(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		client := s.client()
		job := millrace.Durable(client.Client, "valuation", func(ctx context.Context, args string, cp *millrace.Checkpointer[string]) error {
			if cp.State() == "halfway" {
				return nil
			}
			return errors.Join(cp.Save(ctx, "halfway"), errors.New("no valuer for "+args))
		}, millrace.JobAttempts(1))
		first, second := rig.Enqueue(client, job, hostile), rig.Enqueue(client, job, "flat")
		client.Start()
		s.awaitIDs([]string{second, first}, "runs", "list", "--state", "failed")
		require.Empty(t, s.ids("runs", "list", "--kind", "other"))
		require.Contains(t, s.must("status"), "2 failed")
		require.Regexp(t, `Error +no valuer for flat\nArguments +"flat"\nCheckpoint +"halfway"`, s.must("runs", "show", second))
		s.requireInert("runs", "list")
		s.requireInert("runs", "show", first)

		for _, verb := range []string{"retry", "cancel"} {
			s.fails(exitFailed, `no run has the id "nope"`, "runs", verb, first, "nope")
		}
		require.JSONEq(t, `{"count": 0}`, s.must("runs", "retry", "--all", "--kind", "other", "--json"))
		require.Len(t, s.ids("runs", "list", "--state", "failed"), 2)

		s.must("runs", "retry", first)
		s.awaitIDs([]string{first}, "runs", "list", "--state", "succeeded")
		require.Contains(t, s.must("runs", "retry", "--all"), "Made 1 run due now")
		s.awaitIDs([]string{second, first}, "runs", "list", "--state", "succeeded")
		s.fails(exitFailed, "is succeeded", "runs", "cancel", first)
	})
}

func TestShowingARunSaysWhetherItHasBeenCompensated(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		var mended atomic.Bool
		client := s.client()
		job := millrace.FireAndForget(client.Client, "charge", func(context.Context, string) error { return errors.New("declined") },
			millrace.JobAttempts(1), millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
		job.OnFailure(func(context.Context, *millrace.Tx, string, error) error {
			if mended.Load() {
				return nil
			}
			return errors.New("no ledger")
		})
		id := rig.Enqueue(client, job, "")
		client.Start()
		client.AwaitRuns(1, "hook_error IS NOT NULL")
		require.Regexp(t, `Compensated +not yet\nOnFailure error +no ledger\n`, s.must("runs", "show", id))
		mended.Store(true)
		client.Exec("UPDATE millrace_runs SET hook_due_at = " + rig.PastTimestamp)
		client.AwaitRuns(1, "hook_done_at IS NOT NULL")
		require.Regexp(t, `Compensated +\d{4}-`, s.must("runs", "show", id))
	})
}

func TestCancellingInterruptsARunningRun(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		var interrupted atomic.Bool
		client := s.client()
		id := rig.Enqueue(client, millrace.FireAndForget(client.Client, "hang", func(ctx context.Context, _ string) error {
			<-ctx.Done()
			interrupted.Store(true)
			return ctx.Err()
		}), "")
		require.NoError(t, client.Schedule("rates", "@yearly", func(context.Context) error { return nil }))
		client.Start()
		s.awaitIDs([]string{id}, "runs", "list", "--state", "running")
		rig.AwaitEqual(t, 1, func() int { return len(decode[admin.Status](t, s.must("status", "--json")).Schedules) })
		require.Regexp(t, `Runs +1 running, 0 failed, 0 waiting\nSchedule +rates \(.*@yearly.*\), next at \d{4}-01-01`, s.must("status"))

		require.Equal(t, "Cancelled 1 run.\n", s.must("runs", "cancel", id))
		s.awaitIDs([]string{id}, "runs", "list", "--state", "cancelled")
		rig.AwaitEqual(t, true, interrupted.Load)
	})
}
