package runstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestListsOfRunsDoNotGoThroughThoseThatSucceeded(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := storetest.Migrated(t, url)
		storetest.Exec(t, s, storetest.Numbers(5000)+"INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, headers, args) "+
			"SELECT 'id-' || n, 'kind-' || (n % 2), 'key-' || (n / 2), '2020-01-01T00:00:00.000Z', '2020-01-01T00:00:00.000Z', '{}', '{}' FROM numbers",
			"UPDATE millrace_runs SET finished_at = due_at, outcome = CASE seq WHEN 9 THEN 'failed' ELSE 'succeeded' END WHERE seq > 2")
		require.NoError(t, searchstore.BuildSearchIndexes(t.Context(), s))
		if s.Description() != "sqlite" {
			storetest.Exec(t, s, "VACUUM ANALYZE millrace_runs")
		}
		for _, c := range []struct {
			state, key, sqlitePlan string
			rows                   int
		}{
			{Failed, "", "millrace_runs_failed", 1},
			{"waiting", "", "millrace_runs_due", 2},
			{"running", "", "millrace_runs_due", 0},
			{"all", "key-1", `millrace_runs_key \(`, 2},
		} {
			filter := store.Filter{Key: c.key, Limit: 50}
			listed, err := ListRuns(t.Context(), s, c.state, filter)
			require.NoError(t, err)
			require.Len(t, listed, c.rows)
			q, args := listQuery(c.state, filter)
			storetest.ReadsFewRows(t, s, c.sqlitePlan, q, args...)
		}
	})
}
