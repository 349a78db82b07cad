package runstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

// A plan that reads a whole table suits an empty one, and a prepared statement would keep it when a burst of runs came.
func TestPlansMadeForAnEmptyQueueFindRunsByIndex(t *testing.T) {
	t.Parallel()
	s := storetest.Migrated(t, dbtest.Postgres(t))
	storetest.Exec(t, s, "ANALYZE millrace_runs")
	plan := func(name string, args ...any) {
		lines, err := store.Collect(t.Context(), s.Frequent, store.Built(name, "EXPLAIN "+storetest.Text(t, s, queries.Named(name))), store.Single[string], args...)
		require.NoError(t, err)
		for _, line := range lines {
			require.NotRegexp(t, `Seq Scan|Sort`, line, name)
		}
	}
	plan("next_runs", `[{"kind": "mail"}]`)
	plan("claim_runs", "mail", 10, 1, time.Minute.Seconds(), 1)
	plan("succeed_runs", "[[1, 1]]", store.EarliestNow())
}
