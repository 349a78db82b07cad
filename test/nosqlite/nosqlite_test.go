// Package nosqlite_test runs programs that are built with the tag millrace_nosqlite.
package nosqlite_test

import (
	"database/sql"
	"debug/buildinfo"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const whyNot = "built with the tag millrace_nosqlite, which leaves out SQLite"

func build(t *testing.T, program string) string {
	t.Helper()
	return proctest.Build(t, "test/nosqlite/testdata/"+program, "millrace_nosqlite")
}

func TestTheTagLinksNeitherSQLiteNorFsnotify(t *testing.T) {
	info, err := buildinfo.ReadFile(build(t, "ledger"))
	require.NoError(t, err)
	var modules []string
	for _, module := range info.Deps {
		modules = append(modules, module.Path)
		assert.NotRegexp(t, "modernc|fsnotify", module.Path)
	}
	require.Contains(t, modules, "github.com/lib/pq")
}

func TestAnEventTakesEffectBesideAnotherDriverNamedSQLite(t *testing.T) {
	url := dbtest.Postgres(t)
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "CREATE TABLE entries (entry text)")
	require.NoError(t, err)
	kafka, err := broker.Start(broker.Options{})
	require.NoError(t, err)
	t.Cleanup(kafka.Close)
	require.NoError(t, kafka.CreateTopic("loans", 1, nil))

	ledger := proctest.Start(t, proctest.Command{Path: build(t, "ledger"), Args: append([]string{url}, kafka.Addrs()...)})
	var entries string
	require.Eventually(t, func() bool {
		select {
		case <-ledger.Exited():
			return true
		default: // the scan fails on the null of an empty table
			return db.QueryRowContext(t.Context(), "SELECT string_agg(entry, ', ') FROM entries").Scan(&entries) == nil
		}
	}, time.Minute, 20*time.Millisecond)
	require.Equal(t, "loan-1 Opened", entries)
	ledger.Signal(syscall.SIGTERM)
	require.Zero(t, ledger.Wait())
}

func TestASQLiteURLIsRefusedWithTheReason(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	ledger := proctest.Start(t, proctest.Command{Path: build(t, "ledger"), Args: []string{"sqlite:" + filepath.Join(dir, "ledger.db")}})
	require.Equal(t, 1, ledger.Wait())
	require.Contains(t, ledger.Output(), whyNot)
	require.NoDirExists(t, dir)
}

func TestASQLitePoolIsRefusedWithTheReason(t *testing.T) {
	program := proctest.Start(t, proctest.Command{Path: build(t, "sqlitepool")})
	require.Equal(t, 1, program.Wait())
	require.Contains(t, program.Output(), whyNot)
}
