package millrace_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestATransactionOpenedByAccidentInARunOrAScheduleFails(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		results := make(chan [3]error, 2)
		try := func(ctx context.Context) error {
			tx, err := r.DB().BeginTx(ctx, nil)
			if err == nil {
				_ = tx.Rollback()
			}
			select {
			case results <- [3]error{err, r.Command(ctx, applying("command")), r.WithTx(ctx, applying("fenced"))}:
			case <-ctx.Done():
			}
			return nil
		}
		enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error { return try(ctx) }), 0)
		require.NoError(t, r.Schedule("sync", "@every 1h", try))
		r.start()
		r.makeScheduleOverdue()
		for range 2 {
			got := receive(t, results)
			require.ErrorContains(t, got[0], "WithTx")
			require.ErrorContains(t, got[1], "WithTx")
			require.NoError(t, got[2])
		}
		require.Equal(t, []string{"fenced", "fenced"}, r.effects("a"))
	}, runsOnly)
}

func TestASlowTransactionIsReportedByName(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		dawdle := func(name string) error {
			r.await("a warning about "+name, func() bool {
				for line := range strings.Lines(r.logs.String()) {
					if strings.Contains(line, "open too long") && strings.Contains(line, name) {
						return true
					}
				}
				return false
			})
			return nil
		}
		r.handle(func(context.Context, *millrace.Tx, millrace.Event) error { return dawdle("ledger") })
		enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			return r.WithTx(ctx, func(context.Context, *millrace.Tx) error { return dawdle("run mail") })
		}), 0)
		require.NoError(t, r.Command(t.Context(), func(context.Context, *millrace.Tx) error { return dawdle("ReportedByName") }))
		r.publish(event("k", "v"))
		r.start()
		r.awaitRuns(1, "outcome = 'succeeded'")
		r.awaitCount(1, "millrace_inbox")
	}, func(c *millrace.Config) { c.Database.SlowTransaction = 100 * time.Millisecond })
}

func TestCommandsKeepCommittingWhileARunWaitsOnACall(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job, started := r.endlessJob()
		enqueue(r, job, "")
		r.start()
		receive(t, started)
		for _, client := range []*rig{r, r.replica()} {
			for range 20 {
				require.NoError(t, client.Command(t.Context(), applying("write")))
			}
		}
		require.Len(t, r.effects("a"), 40)
		require.Equal(t, 1, r.count("millrace_runs WHERE lease_token IS NOT NULL AND failures + crashes = 0"))
	}, runsOnly)
}

func TestACheckpointThatIsTooLargeOrBesideItsTransactionIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		results := make(chan error, 2)
		enqueue(r, millrace.Durable(r.Client, "import", func(ctx context.Context, _ int, cp *millrace.Checkpointer[string]) error {
			results <- cp.Save(ctx, "kept")
			results <- r.WithTx(ctx, func(context.Context, *millrace.Tx) error { return cp.Save(ctx, "beside") })
			return cp.Save(ctx, strings.Repeat("x", 1<<20))
		}), 0)
		r.start()
		require.NoError(t, receive(t, results))
		require.ErrorContains(t, receive(t, results), "pass the context that WithTx gives")
		r.awaitRuns(1, `outcome = 'failed' AND failures = 1 AND checkpoint = '"kept"' AND last_error LIKE '%over the limit%'`)
	}, runsOnly)
}
