package searchstore_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	runstore "github.com/millrace/millrace/internal/store/runs"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestSearchFindsEventsAndRunsInEveryStateWithOrWithoutIndexes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		const then = "'2026-01-01T00:00:00.000Z'"
		s, ctx := storetest.Migrated(t, url), t.Context()
		storetest.Exec(t, s, `INSERT INTO millrace_outbox (id, topic, aggregate_key, type, sent_at, skipped_at) VALUES
			('sent', 'a', 'ann', 'T', `+then+`, NULL), ('skipped', 'b', 'ann', 'T', NULL, `+then+`),
			('pending', 'a', 'ann', 'T', NULL, NULL), ('keyless', 'a', NULL, 'T', `+then+`, NULL), ('other', 'a', 'anna', 'T', `+then+`, NULL)`,
			`INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, finished_at, outcome, headers, args) VALUES
			('done', 'k', 'ann', `+then+`, `+then+`, `+then+`, 'succeeded', '{}', '1'), ('due', 'k', 'ann', `+then+`, `+then+`, NULL, NULL, '{}', '1')`)
		found := func(text string) (ids []string) {
			events, err := outboxstore.SearchOutbox(ctx, s, searchstore.Clues{Texts: []string{text}, Limit: 10})
			require.NoError(t, err)
			for _, e := range events {
				ids = append(ids, e.ID)
			}
			runs, err := runstore.SearchRuns(ctx, s, searchstore.Clues{Texts: []string{text}, Limit: 10})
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
		require.NoError(t, searchstore.DropSearchIndexes(ctx, s))
		check()
		require.NoError(t, searchstore.BuildSearchIndexes(ctx, s))
		check()
	})
}

func TestABuildAfterOneThatWasCutShortGivesTheSameIndexes(t *testing.T) {
	t.Parallel()
	const definitions = "SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indisvalid AND indrelid::regclass::text LIKE 'millrace%' ORDER BY 1"
	s := storetest.Migrated(t, dbtest.Postgres(t))
	require.NotContains(t, strings.Join(storetest.Texts(t, s, definitions), " "), "millrace_outbox_id", "they cost commits, so they are asked for")
	require.NoError(t, searchstore.BuildSearchIndexes(t.Context(), s))
	want := storetest.Texts(t, s, definitions)
	storetest.Exec(t, s, "DROP INDEX millrace_outbox_id", "INSERT INTO millrace_outbox (topic, type) VALUES ('a', 'T'), ('a', 'T')")
	_, err := s.DB().ExecContext(t.Context(), "CREATE UNIQUE INDEX CONCURRENTLY millrace_outbox_id ON millrace_outbox (topic)")
	require.Error(t, err, "which leaves an index that is not valid")
	require.NoError(t, searchstore.BuildSearchIndexes(t.Context(), s))
	require.Equal(t, want, storetest.Texts(t, s, definitions))
}

func TestASearchScansNeitherSentEventsNorFinishedRuns(t *testing.T) {
	t.Parallel()
	s := storetest.Migrated(t, dbtest.Postgres(t))
	storetest.Exec(t, s, "INSERT INTO millrace_outbox (topic, aggregate_key, type, sent_at) SELECT 'a', n % 500, 'T', now() FROM generate_series(1, 3000) n",
		"INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, finished_at, outcome, headers, args) "+
			"SELECT n, 'k', n, now(), now(), now(), 'succeeded', '{}', '1' FROM generate_series(1, 3000) n",
		"ANALYZE millrace_outbox, millrace_runs")
	require.NoError(t, searchstore.BuildSearchIndexes(t.Context(), s))
	var plans string
	for folder, name := range map[string]string{"../outbox": "search_outbox", "../runs": "search_runs"} {
		queries := store.Queries{Files: os.DirFS(folder), Includes: searchstore.Files}
		for _, line := range storetest.Texts(t, s, "EXPLAIN "+storetest.Text(t, s, queries.Named(name)), `["7", "8"]`, 51, true) {
			plans += line + "\n"
		}
	}
	require.NotContains(t, plans, "Seq Scan")
	for _, index := range []string{"millrace_outbox_key", "millrace_outbox_id", "millrace_runs_key",
		"millrace_outbox_correlation", "millrace_runs_correlation", "millrace_runs_cause"} {
		require.Contains(t, plans, index)
	}
}
