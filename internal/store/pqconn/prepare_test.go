package pqconn

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// withNotes returns a pool on a new database that has a table of notes.
func withNotes(t *testing.T) *sql.DB {
	t.Helper()
	server, err := NewServer(dbtest.Postgres(t))
	require.NoError(t, err)
	pool := sql.OpenDB(server.Connector(PoolOptions{}))
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	_, err = pool.ExecContext(t.Context(), "CREATE TABLE notes (text text)")
	require.NoError(t, err)
	return pool
}

type execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

func insertNote(t *testing.T, e execer) error {
	t.Helper()
	_, err := e.ExecContext(t.Context(), Prepared("INSERT INTO notes VALUES ($1)"), "a note")
	return err
}

func TestAConnectionPreparesAgainAfterAUserDiscardsItsStatements(t *testing.T) {
	t.Parallel()
	conn, err := withNotes(t).Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, insertNote(t, conn))
	_, err = conn.ExecContext(t.Context(), "DISCARD ALL")
	require.NoError(t, err)
	require.ErrorContains(t, insertNote(t, conn), "does not exist")
	require.NoError(t, insertNote(t, conn))
}

func TestAnInsertBesideOpenRowsFailsAndLeavesThemReadable(t *testing.T) {
	t.Parallel()
	tx, err := withNotes(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer tx.Rollback()
	require.NoError(t, insertNote(t, tx))
	rows, err := tx.QueryContext(t.Context(), "SELECT generate_series(1, 3)")
	require.NoError(t, err)
	defer rows.Close()
	require.ErrorContains(t, insertNote(t, tx), "already a query being processed")
	read := 0
	for rows.Next() {
		read++
	}
	require.NoError(t, rows.Err())
	require.Equal(t, 3, read)
}

func TestAnInsertDuringACopyFailsAndLeavesTheConnectionWhole(t *testing.T) {
	t.Parallel()
	tx, err := withNotes(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer tx.Rollback()
	_, err = tx.ExecContext(t.Context(), "CREATE TABLE imported (n int)")
	require.NoError(t, err)
	copying, err := tx.PrepareContext(t.Context(), "COPY imported FROM STDIN")
	require.NoError(t, err)
	defer copying.Close()
	require.ErrorContains(t, insertNote(t, tx), "already a query being processed")
	_, err = copying.ExecContext(t.Context())
	require.NoError(t, err)
	require.NoError(t, insertNote(t, tx))
}
