package store

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/pqconn"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func oneConnection(t *testing.T, pool *sql.DB) *sql.Conn {
	t.Helper()
	conn, err := pool.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	return conn
}

func insertOne(t *testing.T, q querier) error {
	t.Helper()
	_, err := q.ExecContext(t.Context(), pqconn.Prepared("INSERT INTO millrace_outbox (topic, type) VALUES ($1, $2)"), "loans", "T")
	return err
}

func TestOnlyAConnectionThatOwnsItsSessionKeepsStatementsPrepared(t *testing.T) {
	t.Parallel()
	direct := dbtest.Postgres(t)
	bouncer, err := dbtest.StartPgBouncer(t.Context(), direct, 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	for url, want := range map[string]string{direct: "1 off", bouncer.URL(): "0 on"} {
		conn := oneConnection(t, migrated(t, url).forwarding)
		require.NoError(t, insertOne(t, conn))
		require.NoError(t, insertOne(t, conn))
		var got string
		require.NoError(t, conn.QueryRowContext(t.Context(),
			"SELECT count(*) || ' ' || current_setting('enable_seqscan') FROM pg_prepared_statements").Scan(&got))
		require.Equal(t, want, got)
	}
}

func TestPlansMadeForAnEmptyOutboxStillLookRowsUpByIndex(t *testing.T) {
	t.Parallel()
	s := migrated(t, dbtest.Postgres(t))
	require.NoError(t, s.BuildSearchIndexes(t.Context()))
	conn := oneConnection(t, s.forwarding)
	scan := regexp.MustCompile(`Scan .*on millrace_outbox\b.*\n.*`)
	for _, statistics := range []string{"SELECT", "VACUUM ANALYZE millrace_outbox"} {
		_, err := conn.ExecContext(t.Context(), statistics)
		require.NoError(t, err)
		for name, query := range s.home.Load().queries {
			if !strings.HasPrefix(query, pqconn.Prepared("")) || !strings.Contains(query, "millrace_outbox") {
				continue
			}
			plan := keptPlan(t, conn, query)
			scans := scan.FindAllString(plan, -1)
			assert.NotEmpty(t, scans, name)
			for _, found := range scans {
				assert.Regexp(t, `Index Cond: \(+(seq|lane) `, found, "%s:\n%s", name, plan)
			}
		}
	}
}

func TestLooksThatRepeatReadOnlyTheFirstDelayedEvent(t *testing.T) {
	t.Parallel()
	s := migrated(t, dbtest.Postgres(t))
	delayMany(t, s, manyDelayed, time.Now().Add(time.Hour))
	mustExec(t, s, "ANALYZE millrace_delayed")
	for _, name := range []string{"read_alarms", "next_delayed"} {
		plan := strings.Join(textsOf(t, s, "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) "+s.query(name)), "\n")
		assert.Regexp(t, `on millrace_delayed.* \(actual rows=1(\.00)? loops=1\)`, plan, name)
	}
}

func keptPlan(t *testing.T, conn *sql.Conn, query string) string {
	t.Helper()
	_, err := conn.ExecContext(t.Context(), "DEALLOCATE ALL; PREPARE kept AS "+query)
	require.NoError(t, err)
	nulls := "NULL"
	for n := 2; strings.Contains(query, fmt.Sprint("$", n)); n++ {
		nulls += ", NULL"
	}
	rows, err := conn.QueryContext(t.Context(), "EXPLAIN (COSTS OFF) EXECUTE kept("+nulls+")")
	require.NoError(t, err)
	defer rows.Close()
	var plan strings.Builder
	for line := ""; rows.Next(); plan.WriteString(line + "\n") {
		require.NoError(t, rows.Scan(&line))
	}
	require.NoError(t, rows.Err())
	return plan.String()
}
