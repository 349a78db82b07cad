package outboxstore

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/store/pqconn"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestOnlyAConnectionThatOwnsItsSessionKeepsStatementsPrepared(t *testing.T) {
	t.Parallel()
	direct := dbtest.Postgres(t)
	bouncer, err := dbtest.StartPgBouncer(t.Context(), direct, 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	for url, want := range map[string]string{direct: "1 off", bouncer.URL(): "0 on"} {
		s := storetest.Migrated(t, url)
		for range 2 {
			asForwarder(t, s, pqconn.Prepared("INSERT INTO millrace_outbox (topic, type) VALUES ($1, $2)"), "loans", "T")
		}
		require.Equal(t, want+"\n", asForwarder(t, s, "SELECT count(*) || ' ' || current_setting('enable_seqscan') FROM pg_prepared_statements"))
	}
}

func TestPlansMadeForAnEmptyOutboxStillLookRowsUpByIndex(t *testing.T) {
	t.Parallel()
	s := storetest.Migrated(t, dbtest.Postgres(t))
	require.NoError(t, searchstore.BuildSearchIndexes(t.Context(), s))
	scan := regexp.MustCompile(`Scan .*on millrace_outbox\b.*\n.*`)
	for _, statistics := range []string{"SELECT", "VACUUM ANALYZE millrace_outbox"} {
		storetest.Exec(t, s, statistics)
		for _, name := range queries.Prepared {
			plan := keptPlan(t, s, storetest.Text(t, s, queries.Named(name)))
			scans := scan.FindAllString(plan, -1)
			assert.NotEmpty(t, scans, name)
			for _, found := range scans {
				assert.Regexp(t, `Index Cond: \(+(seq|lane) `, found, "%s:\n%s", name, plan)
			}
		}
	}
}

// asForwarder runs a statement on the forwarder's pool, which opens no second connection for one caller.
func asForwarder(t *testing.T, s *store.Store, text string, args ...any) string {
	t.Helper()
	lines, err := store.Collect(t.Context(), s.Frequent, store.Built("test", text), store.Single[string], args...)
	require.NoError(t, err)
	return strings.Join(lines, "\n") + "\n"
}

func keptPlan(t *testing.T, s *store.Store, query string) string {
	t.Helper()
	_, err := s.Frequent.Write(t.Context(), store.Built("test", "DEALLOCATE ALL; PREPARE kept AS "+query))
	require.NoError(t, err)
	nulls := "NULL"
	for n := 2; strings.Contains(query, fmt.Sprint("$", n)); n++ {
		nulls += ", NULL"
	}
	return asForwarder(t, s, "EXPLAIN (COSTS OFF) EXECUTE kept("+nulls+")")
}
