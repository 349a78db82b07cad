package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestConfigRefusesAPastedAddressAndSaysWhatToWrite(t *testing.T) {
	const base = "postgres://app:hunter2@db.invalid/loans?"
	for url, want := range map[string]string{
		base + "sslmode=require&channel_binding=require": "write sslmode=verify-full",
		base + "ssl=true":                          "write sslmode=verify-full",
		base + "sslmode=no-verify":                 "verify-full",
		base + "sslpassword=hunter2":               "with the key unencrypted",
		base + "connection_limit=5":                "database.max_connections",
		base + "schema=a&search_path=b":            "keep one of them",
		"jdbc:" + base:                             "remove jdbc:",
		"psql '" + base + "'":                      "keep only the URL",
		"postgresql+asyncpg://app:hunter2@db/app":  "remove the +",
		"host=db.invalid password=hunter2":         "not key=value pairs",
		"postgres://app:hunter2@a:1,b:2/db?port=3": "host:port,host:port",
		"postgres://app:hunter2@a:x,b:2/db":        "check the port",
	} {
		result := newSite(t, url, "").run("config")
		require.Equal(t, exitUsage, result.code, url)
		require.Contains(t, result.stderr, want)
		require.NotContains(t, result.stdout+result.stderr, "hunter2")
	}
	printed := newSite(t, "postgres://app:hunter2@[::1]:1,b.invalid/db?pgbouncer=true", "").must("config")
	require.Contains(t, printed, "postgres://app:xxxxx@[::1]:1,b.invalid/db?pgbouncer=true")
}

// open are the tables and sequences of Millrace on which a web visitor has any right.
const open = `pg_class WHERE relkind IN ('r', 'S') AND relname LIKE 'millrace%' AND has_table_privilege('anon', oid, 'SELECT, INSERT, UPDATE')`

func TestMigratingLeavesWebVisitorsNoRightsOnMillracesTables(t *testing.T) {
	t.Parallel()
	_, url := dbtest.Guarded(t, "hunter2")
	s := newSite(t, strings.Replace(url, "app@", "app:hunter2@", 1), "")
	r := s.client()
	r.Exec(`CREATE ROLE anon; CREATE ROLE reports LOGIN PASSWORD 'hunter2'; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, reports;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO anon; ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO anon;
		ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC; CREATE TABLE loans (id text)`)
	requireClosed := func() {
		t.Helper()
		require.Zero(t, r.Count(open))
		require.Zero(t, r.Count(`pg_proc, aclexplode(proacl) a WHERE proname LIKE 'millrace%' AND a.grantee = 'anon'::regrole`))
		require.Equal(t, []string{"true"}, r.Column(`SELECT (has_table_privilege('anon', 'loans', 'INSERT') AND
			has_table_privilege('reports', 'millrace_outbox', 'SELECT') AND
			has_function_privilege('reports', 'millrace_enter_event'::regproc, 'EXECUTE'))::text`), "the other rights stay")
	}
	s.must("migrate")
	requireClosed()
	script := s.must("migrate", "--print", "--from", r.Column("SELECT max(version_id) FROM millrace_migrations")[0])
	for _, migrate := range []func(){func() { s.must("migrate") }, func() { s.exec(script) }} {
		r.Exec("GRANT ALL ON ALL TABLES IN SCHEMA public TO anon; GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO anon")
		migrate()
		requireClosed()
	}

	stranger := newSite(t, strings.Replace(url, "app@", "reports:hunter2@", 1), "")
	stranger.must("migrate")
	r.Exec("REVOKE ALL ON ALL TABLES IN SCHEMA public FROM reports")
	require.Contains(t, stranger.run("status").stderr, "this role needs grants of its own")
}

func TestByAPasswordFileDoctorFindsOpenGrantsAndItsRevokeEndsThem(t *testing.T) {
	t.Parallel()
	_, url := dbtest.Guarded(t, "hunter2")
	file := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(file, []byte("hunter2\n"), 0o600))
	s := newSite(t, url, "  password_file: "+file+"\n")
	require.NotContains(t, s.must("config"), "hunter2")
	r := s.client()
	r.Exec("CREATE ROLE anon; CREATE TABLE loans (id text)")
	s.must("migrate")
	r.Exec("GRANT ALL ON ALL TABLES IN SCHEMA public TO anon; GRANT SELECT ON ALL SEQUENCES IN SCHEMA public TO PUBLIC")
	require.NotZero(t, r.Count(open))

	revokes := regexp.MustCompile(`REVOKE [^;]*;`).FindAllString(s.run("doctor").stdout, -1)
	require.Len(t, revokes, 2)
	for _, revoke := range revokes {
		r.Exec(revoke)
	}
	require.Zero(t, r.Count(open))
	require.Equal(t, []string{"true"}, r.Column(`SELECT has_table_privilege('anon', 'loans', 'INSERT')::text`))
	require.NotContains(t, s.run("doctor").stdout, "REVOKE")
}
