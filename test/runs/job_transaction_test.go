package runs_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestATransactionOpenedByAccidentInARunOrAScheduleFails(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		results := make(chan [3]error, 2)
		try := func(ctx context.Context) error {
			tx, err := r.DB().BeginTx(ctx, nil)
			if err == nil {
				_ = tx.Rollback()
			}
			select {
			case results <- [3]error{err, r.Command(ctx, rig.Applying("command")), r.WithTx(ctx, rig.Applying("fenced"))}:
			case <-ctx.Done():
			}
			return nil
		}
		rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error { return try(ctx) }), 0)
		require.NoError(t, r.Schedule("sync", "@every 1h", try))
		r.Start()
		makeScheduleOverdue(r)
		for range 2 {
			got := rig.Receive(t, results)
			require.ErrorContains(t, got[0], "WithTx")
			require.ErrorContains(t, got[1], "WithTx")
			require.NoError(t, got[2])
		}
		require.Equal(t, []string{"fenced", "fenced"}, r.Effects("a"))
	}, rig.RunsOnly)
}

func TestASlowTransactionIsReportedByName(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		dawdle := func(name string) error {
			r.Await("a warning about "+name, func() bool {
				for line := range strings.Lines(r.Logs.String()) {
					if strings.Contains(line, "open too long") && strings.Contains(line, name) {
						return true
					}
				}
				return false
			})
			return nil
		}
		r.HandleLoans(func(context.Context, *millrace.Tx, millrace.Event) error { return dawdle("ledger") })
		rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			return r.WithTx(ctx, func(context.Context, *millrace.Tx) error { return dawdle("run mail") })
		}), 0)
		require.NoError(t, r.Command(t.Context(), func(context.Context, *millrace.Tx) error { return dawdle("ReportedByName") }))
		r.Publish(rig.Event("k", "v"))
		r.Start()
		r.AwaitRuns(1, "outcome = 'succeeded'")
		r.AwaitCount(1, "millrace_inbox")
	}, func(c *millrace.Config) { c.Database.SlowTransaction = 100 * time.Millisecond })
}

func TestCommandsKeepCommittingWhileARunWaitsOnACall(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job, started := r.EndlessJob()
		rig.Enqueue(r, job, "")
		r.Start()
		rig.Receive(t, started)
		for _, client := range []*rig.Rig{r, r.Replica()} {
			for range 20 {
				require.NoError(t, client.Command(t.Context(), rig.Applying("write")))
			}
		}
		require.Len(t, r.Effects("a"), 40)
		require.Equal(t, 1, r.Count("millrace_runs WHERE lease_token IS NOT NULL AND failures + crashes = 0"))
	}, rig.RunsOnly)
}

func TestACheckpointThatIsTooLargeOrBesideItsTransactionIsRefused(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		results := make(chan error, 2)
		rig.Enqueue(r, millrace.Durable(r.Client, "import", func(ctx context.Context, _ int, cp *millrace.Checkpointer[string]) error {
			results <- cp.Save(ctx, "kept")
			results <- r.WithTx(ctx, func(context.Context, *millrace.Tx) error { return cp.Save(ctx, "beside") })
			return cp.Save(ctx, strings.Repeat("x", 1<<20))
		}), 0)
		r.Start()
		require.NoError(t, rig.Receive(t, results))
		require.ErrorContains(t, rig.Receive(t, results), "pass the context that WithTx gives")
		r.AwaitRuns(1, `outcome = 'failed' AND failures = 1 AND checkpoint = '"kept"' AND last_error LIKE '%over the limit%'`)
	}, rig.RunsOnly)
}
