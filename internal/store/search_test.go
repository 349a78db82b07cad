package store

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func mustExec(t *testing.T, s *Store, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := s.db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
}

func textsOf(t *testing.T, s *Store, query string, args ...any) (lines []string) {
	t.Helper()
	rows, err := s.db.QueryContext(t.Context(), query, args...)
	require.NoError(t, err)
	defer rows.Close()
	for line := ""; rows.Next(); lines = append(lines, line) {
		require.NoError(t, rows.Scan(&line))
	}
	require.NoError(t, rows.Err())
	return lines
}

func TestSearchFindsAppliedEventsApartFromParkedOnes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		const key = "caf\xe9\x00"
		s, ctx := migrated(t, url), t.Context()
		applied := func(text string) (found []string) {
			entries, err := s.SearchApplied(ctx, text, 10)
			require.NoError(t, err)
			for _, e := range entries {
				found = append(found, e.Consumer+" "+e.ID)
			}
			return found
		}
		require.Empty(t, applied(key))

		stuck := Delivery{ID: "stuck", Key: key, Distinction: "/other"}
		require.NoError(t, s.Transact(ctx, TxOptions{}, func(tx *Tx) error {
			_, err := tx.EnterInbox(ctx, ledger(), []Delivery{
				{ID: "1", Key: key}, {ID: "1", Key: key}, {ID: "2", Key: "bob"}, {ID: "foreign", Key: key, Distinction: "/other"}, stuck,
			}, patience)
			require.NoError(t, err)
			_, err = enterOne(ctx, tx, Subscription{Consumer: "audit", Topic: "loans"}, Delivery{ID: "1", Key: key}, patience)
			require.NoError(t, err)
			return tx.Park(ctx, ledger(), stuck, 1, ParkedFailure{Error: "no"})
		}))
		require.ElementsMatch(t, []string{"ledger 1", "ledger foreign", "audit 1"}, applied(key))
		require.ElementsMatch(t, []string{"ledger 1", "audit 1"}, applied("1"))
		require.Equal(t, []string{"ledger 2"}, applied("bob"))
		require.Equal(t, []string{"ledger foreign"}, applied("foreign"))
		require.Empty(t, applied("stuck"))
		for _, text := range []string{key, "stuck"} {
			parked, err := s.SearchParked(ctx, text, 10)
			require.NoError(t, err)
			require.Len(t, parked, 1)
			require.Equal(t, "stuck", parked[0].ID)
		}
		mustExec(t, s, "UPDATE millrace_inbox SET key_hash = NULL, is_alias = NULL") // as the first release writes them
		require.Equal(t, []string{"ledger 2"}, applied("2"))
	})
}

func TestSearchFindsEventsAndRunsInEveryStateWithOrWithoutIndexes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		const then = "'2026-01-01T00:00:00.000Z'"
		s, ctx := migrated(t, url), t.Context()
		mustExec(t, s, `INSERT INTO millrace_outbox (id, topic, aggregate_key, type, sent_at, skipped_at) VALUES
			('sent', 'a', 'ann', 'T', `+then+`, NULL), ('skipped', 'b', 'ann', 'T', NULL, `+then+`),
			('pending', 'a', 'ann', 'T', NULL, NULL), ('keyless', 'a', NULL, 'T', `+then+`, NULL), ('other', 'a', 'anna', 'T', `+then+`, NULL)`,
			`INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, finished_at, outcome, headers, args) VALUES
			('done', 'k', 'ann', `+then+`, `+then+`, `+then+`, 'succeeded', '{}', '1'), ('due', 'k', 'ann', `+then+`, `+then+`, NULL, NULL, '{}', '1')`)
		found := func(text string) (ids []string) {
			events, err := s.SearchOutbox(ctx, text, 10)
			require.NoError(t, err)
			for _, e := range events {
				ids = append(ids, e.ID)
			}
			runs, err := s.SearchRuns(ctx, text, 10)
			require.NoError(t, err)
			for _, r := range runs {
				ids = append(ids, r.ID)
			}
			return ids
		}
		check := func() {
			require.Equal(t, []string{"pending", "skipped", "sent", "due", "done"}, found("ann"))
			for _, id := range []string{"pending", "skipped", "sent", "keyless", "due", "done"} {
				require.Equal(t, []string{id}, found(id))
			}
			require.Empty(t, found("ann\xe9\x00"))
		}
		require.NoError(t, s.DropSearchIndexes(ctx))
		check()
		require.NoError(t, s.BuildSearchIndexes(ctx))
		check()
	})
}

func TestABuildAfterOneThatWasCutShortGivesTheSameIndexes(t *testing.T) {
	t.Parallel()
	const definitions = "SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indisvalid AND indrelid::regclass::text LIKE 'millrace%' ORDER BY 1"
	s := migrated(t, dbtest.Postgres(t))
	require.NotContains(t, strings.Join(textsOf(t, s, definitions), " "), "millrace_outbox_id", "they cost commits, so they are asked for")
	require.NoError(t, s.BuildSearchIndexes(t.Context()))
	want := textsOf(t, s, definitions)
	mustExec(t, s, "DROP INDEX millrace_outbox_id", "INSERT INTO millrace_outbox (topic, type) VALUES ('a', 'T'), ('a', 'T')")
	_, err := s.db.ExecContext(t.Context(), "CREATE UNIQUE INDEX CONCURRENTLY millrace_outbox_id ON millrace_outbox (topic)")
	require.Error(t, err, "which leaves an index that is not valid")
	require.NoError(t, s.BuildSearchIndexes(t.Context()))
	require.Equal(t, want, textsOf(t, s, definitions))
}

func TestASearchScansNeitherSentEventsNorFinishedRuns(t *testing.T) {
	t.Parallel()
	s := migrated(t, dbtest.Postgres(t))
	mustExec(t, s, "INSERT INTO millrace_outbox (topic, aggregate_key, type, sent_at) SELECT 'a', n % 500, 'T', now() FROM generate_series(1, 3000) n",
		"INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, finished_at, outcome, headers, args) "+
			"SELECT n, 'k', n, now(), now(), now(), 'succeeded', '{}', '1' FROM generate_series(1, 3000) n",
		"ANALYZE millrace_outbox, millrace_runs")
	require.NoError(t, s.BuildSearchIndexes(t.Context()))
	var plans string
	for _, name := range []string{"search_outbox", "search_runs"} {
		for _, line := range textsOf(t, s, "EXPLAIN "+s.query(name), "7", 51) {
			plans += line + "\n"
		}
	}
	require.NotContains(t, plans, "Seq Scan")
	for _, index := range []string{"millrace_outbox_key", "millrace_outbox_id", "millrace_runs_key"} {
		require.Contains(t, plans, index)
	}
}
