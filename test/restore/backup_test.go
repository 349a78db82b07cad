package restore_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// backUp is dbtest.Backup, except that its restore breaks no connection, so that no statement need fail.
func backUp(r *rig.Rig) (restore func()) {
	r.T.Helper()
	if !r.IsPostgres() {
		return dbtest.Backup(r.T, r.Config.Database.URL)
	}
	load := dump(r)
	return func() { load(r.Config.Database.URL) }
}

// copyOf returns the URL of a new database with all that r's has.
func copyOf(r *rig.Rig) (url string) {
	r.T.Helper()
	if r.IsPostgres() {
		url = dbtest.Postgres(r.T)
		dump(r)(url)
		return url
	}
	url = dbtest.SQLite(r.T)
	r.Exec("VACUUM INTO $1", strings.TrimPrefix(url, "sqlite:"))
	return url
}

func dump(r *rig.Rig) (load func(url string)) {
	r.T.Helper()
	dir, err := dbtest.Binaries()
	require.NoError(r.T, err)
	run := func(tool string, args ...string) error {
		if output, err := exec.CommandContext(r.T.Context(), filepath.Join(dir, tool), args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", tool, err, output)
		}
		return nil
	}
	file := filepath.Join(r.T.TempDir(), "dump")
	require.NoError(r.T, run("pg_dump", "--format=custom", "--file", file, r.Config.Database.URL))
	return func(url string) {
		r.Await("the restore", func() bool { // it may deadlock with the running service
			err := run("pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", url, file)
			if err != nil {
				r.T.Log(err)
			}
			return err == nil
		})
	}
}
