// Package storetest serves the tests of the store's features.
package storetest

import (
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// Patience is how long a test waits for what must happen.
const Patience = time.Minute

// Migrated opens a store with this build's schema, until the test ends.
func Migrated(t *testing.T, url string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), config.Database{URL: url, MaxConnections: 5, Prepare: true}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	require.NoError(t, s.Migrate(t.Context()))
	return s
}

// Exec runs statements that must succeed.
func Exec(t *testing.T, s *store.Store, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := s.DB().ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
}

// Texts returns the one column of a query.
func Texts(t *testing.T, s *store.Store, query string, args ...any) (lines []string) {
	t.Helper()
	rows, err := s.DB().QueryContext(t.Context(), query, args...)
	require.NoError(t, err)
	defer rows.Close()
	for line := ""; rows.Next(); lines = append(lines, line) {
		require.NoError(t, rows.Scan(&line))
	}
	require.NoError(t, rows.Err())
	return lines
}

// DelayMany stores events with no key, which are all due at one time.
func DelayMany(t *testing.T, s *store.Store, count int, at time.Time) {
	t.Helper()
	Exec(t, s, Numbers(count)+fmt.Sprintf(`INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, created_at, due_at)
		SELECT 'one of many', 'loans', '', 'T', '{}', '%s', '%[1]s' FROM numbers`, store.TimeArg(at).String))
}

// Text returns the SQL of a query.
func Text(t *testing.T, s *store.Store, q store.Query) string {
	t.Helper()
	text, err := s.Text(q)
	require.NoError(t, err)
	return text
}

// ReadsOneDelayedEvent fails unless PostgreSQL answers q from the first of many delayed events.
func ReadsOneDelayedEvent(t *testing.T, q store.Query) {
	t.Helper()
	s := Migrated(t, dbtest.Postgres(t))
	DelayMany(t, s, 10_000, time.Now().Add(time.Hour))
	Exec(t, s, "ANALYZE millrace_delayed")
	plan := strings.Join(Texts(t, s, "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) "+Text(t, s, q)), "\n")
	assert.Regexp(t, `on millrace_delayed.* \(actual rows=1(\.00)? loops=1\)`, plan)
}

// RestoreEmptyOutbox takes the outbox back to before its first event, as a restore would.
func RestoreEmptyOutbox(t *testing.T, db *sql.DB) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), "TRUNCATE millrace_outbox, millrace_aggregates RESTART IDENTITY")
	if err != nil {
		_, err = db.ExecContext(t.Context(), "DELETE FROM millrace_outbox; DELETE FROM millrace_aggregates; DELETE FROM sqlite_sequence")
	}
	require.NoError(t, err)
}

// Numbers begins a statement with the table numbers, whose column n runs from 1 to count.
func Numbers(count int) string {
	return fmt.Sprintf("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d) ", count)
}

// ReadsFewRows fails if q goes through a large table. PostgreSQL runs it, and may pass over no thousand
// rows in any step. SQLite only shows its plan, which must match sqlitePlan.
func ReadsFewRows(t *testing.T, s *store.Store, sqlitePlan string, q store.Query, args ...any) {
	t.Helper()
	if s.Description() == "sqlite" {
		steps, err := store.Collect(t.Context(), s, store.Built("plan", "EXPLAIN QUERY PLAN "+Text(t, s, q)), func(step *string) []any {
			return []any{new(int), new(int), new(int), step}
		}, args...)
		require.NoError(t, err)
		assert.Regexp(t, sqlitePlan, strings.Join(steps, "\n"), q.Name)
		return
	}
	steps, err := store.Collect(t.Context(), s, store.Built("plan", "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) "+Text(t, s, q)), store.Single[string], args...)
	require.NoError(t, err)
	assert.NotRegexp(t, `(rows=|Filter: )\d{4}`, strings.Join(steps, "\n"), q.Name)
}
