package dbtest

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"
)

// Backup copies a database that may be in use. restore puts the copy in its place, as often as it is
// called, and under any process that runs. On PostgreSQL that ends every session.
func Backup(t testing.TB, database string) (restore func()) {
	t.Helper()
	if file, isSQLite := strings.CutPrefix(database, "sqlite:"); isSQLite {
		backup := filepath.Join(t.TempDir(), "backup.db")
		require.NoError(t, copySQLite(t.Context(), file, func(c sqliteCopier) (*sqlite.Backup, error) { return c.NewBackup(backup) }))
		return func() {
			require.NoError(t, copySQLite(t.Context(), file, func(c sqliteCopier) (*sqlite.Backup, error) { return c.NewRestore(backup) }))
		}
	}
	address, err := url.Parse(database)
	require.NoError(t, err)
	name := path.Base(address.Path)
	address.Path = "/postgres"
	backup, err := createDatabase(t.Context(), address.String())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, backup.drop(context.Background())) })
	runClient(t, runClient(t, nil, "pg_dump", database), "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--single-transaction", "--file=-", backup.url)
	return func() {
		require.NoError(t, execute(t.Context(), backup.server, "DROP DATABASE "+pq.QuoteIdentifier(name)+" WITH (FORCE)"))
		require.NoError(t, execute(t.Context(), backup.server, "CREATE DATABASE "+pq.QuoteIdentifier(name)+" TEMPLATE "+pq.QuoteIdentifier(backup.name)))
	}
}

func runClient(t testing.TB, input []byte, program string, args ...string) (output []byte) {
	t.Helper()
	dir, err := Binaries()
	require.NoError(t, err)
	var complaint bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaint
	output, err = cmd.Output()
	require.NoError(t, err, "%s: %s", program, &complaint)
	return output
}

// sqliteCopier is the driver's connection, whose type is private.
type sqliteCopier interface {
	NewBackup(to string) (*sqlite.Backup, error)
	NewRestore(from string) (*sqlite.Backup, error)
}

func copySQLite(ctx context.Context, file string, begin func(sqliteCopier) (*sqlite.Backup, error)) error {
	db, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(60000)")
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		copier, _ := raw.(sqliteCopier)
		pages, err := begin(copier)
		if err != nil {
			return err
		}
		_, err = pages.Step(-1)
		return errors.Join(err, pages.Finish())
	})
}
