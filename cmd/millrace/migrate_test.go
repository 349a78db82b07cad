package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

const describePostgres = `
	SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, is_nullable, column_default, identity_generation, collation_name)
		FROM information_schema.columns WHERE table_schema = 'public'
	UNION ALL SELECT concat_ws(' ', relname, relkind, reloptions, relacl) FROM pg_class WHERE relnamespace = 'public'::regnamespace
	UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
	UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
	UNION ALL SELECT concat(pg_get_functiondef(oid), proacl) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
	UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal`

func eachDialect(t *testing.T, test func(t *testing.T, fresh func() site, describe string)) {
	t.Helper()
	t.Parallel()
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, func() site { return newSite(t, dbtest.Postgres(t), "") }, describePostgres)
	})
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, func() site { return newSite(t, dbtest.SQLite(t), "") }, "SELECT coalesce(sql, name) FROM sqlite_schema")
	})
}

// schema lists the database's objects and recorded versions, without regard to white space.
func (s site) schema(describe string) (objects []string) {
	s.t.Helper()
	rows, err := s.client().DB().Query(describe + " UNION ALL SELECT id || ' ' || version_id || ' ' || is_applied FROM millrace_migrations ORDER BY 1")
	require.NoError(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var object string
		require.NoError(s.t, rows.Scan(&object))
		objects = append(objects, strings.Join(strings.Fields(object), " "))
	}
	require.NoError(s.t, rows.Err())
	return objects
}

// printedUpTo returns what a build that knew only that version would have printed.
func (s site) printedUpTo(version int) string {
	script, _, _ := strings.Cut(s.must("migrate", "--print"), fmt.Sprintf("-- Version %d\n", version+1))
	return script
}

func TestPrintedSQLMakesTheSchemaThatMigrateDoes(t *testing.T) {
	eachDialect(t, func(t *testing.T, fresh func() site, describe string) {
		reference := fresh()
		reference.must("migrate")
		want := reference.schema(describe)
		script := reference.must("migrate", "--print")
		require.NotContains(t, script, "goose")
		require.NotContains(t, script, "${", "Flyway would take it for a placeholder")

		whole := fresh()
		whole.exec(script)
		whole.must("status")
		latest := regexp.MustCompile(`from version 0 to (\d+)`).FindStringSubmatch(script)[1]
		whole.exec(whole.must("migrate", "--print", "--from", latest))
		require.Equal(t, want, whole.schema(describe))

		for version, upgrade := range map[int]func(site){
			1: func(s site) { s.must("migrate") },
			2: func(s site) { s.exec(s.must("migrate", "--print", "--from", "2")) },
		} {
			old := fresh()
			old.exec(old.printedUpTo(version))
			require.Contains(t, old.run("status").stderr, fmt.Sprint("the schema is at version ", version))
			upgrade(old)
			require.Equal(t, want, old.schema(describe))
		}
	})
}

func TestPrintedSQLCannotSkipAVersion(t *testing.T) {
	eachDialect(t, func(t *testing.T, fresh func() site, _ string) {
		s := fresh()
		s.exec(s.printedUpTo(1))

		_, err := s.client().DB().Exec(s.must("migrate", "--print", "--from", "2"))

		require.ErrorContains(t, err, "version_id")
		require.Contains(t, s.run("status").stderr, "the schema is at version 1")
	})
}

func TestPrintConnectsToNothing(t *testing.T) {
	t.Parallel()
	url := dbtest.SQLite(t)
	require.Equal(t, invoke(t.Context(), "migrate", "--print", "--dialect", "sqlite").stdout, newSite(t, url, "").must("migrate", "--print"))
	require.NoFileExists(t, strings.TrimPrefix(url, "sqlite:"))
}

func TestMisusedPrintFlagsAreUsageErrors(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--print":                             "either --dialect or --config",
		"--print --dialect sqlite --config x": "either --dialect or --config",
		"--print --dialect mysql":             "postgres or sqlite",
		"--print --dialect sqlite --from 99":  "no schema version 99",
		"--print --dialect sqlite --from -1":  "no schema version -1",
		"--print --dialect sqlite --json":     "json",
		"--from 2 --config x":                 "need --print",
	} {
		result := invoke(t.Context(), append([]string{"migrate"}, strings.Fields(flags)...)...)
		require.Equal(t, 2, result.code, flags)
		require.Contains(t, result.stderr, want)
		require.Empty(t, result.stdout)
	}
}

func TestNewTablesAreGrantedAsTheInboxIs(t *testing.T) {
	t.Parallel()
	s := newSite(t, dbtest.Postgres(t), "")
	s.exec(s.printedUpTo(4))
	s.exec("GRANT SELECT, UPDATE ON millrace_inbox TO pg_monitor") // a role that every server has

	s.must("migrate")

	for _, table := range []string{"millrace_positions", "millrace_warnings", "millrace_services", "millrace_identity"} {
		var updates, deletes bool
		require.NoError(t, s.client().DB().QueryRow(
			"SELECT has_table_privilege('pg_monitor', $1, 'UPDATE'), has_table_privilege('pg_monitor', $1, 'DELETE')", table).Scan(&updates, &deletes))
		require.True(t, updates, table)
		require.False(t, deletes, table)
	}
}
