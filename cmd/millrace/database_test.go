package main

import (
	"os"
	"path/filepath"
	"regexp"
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

func TestByAPasswordFileDoctorFindsOpenGrantsAndItsRevokeEndsThem(t *testing.T) {
	t.Parallel()
	_, url := dbtest.Guarded(t, "hunter2")
	file := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(file, []byte("hunter2\n"), 0o600))
	s := newSite(t, url, "  password_file: "+file+"\n")
	require.NotContains(t, s.must("config"), "hunter2")
	r := s.client()
	r.Exec(`CREATE ROLE anon; CREATE ROLE reports; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, reports;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO anon; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC;
		CREATE TABLE loans (id text)`)
	s.must("migrate")
	const open = `pg_class WHERE relkind IN ('r', 'S') AND relname LIKE 'millrace%' AND has_table_privilege('anon', oid, 'SELECT, UPDATE')`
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
