package pqconn

import (
	"database/sql/driver"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestAConnectionPreparesAgainAfterAUserDiscardsItsStatements(t *testing.T) {
	t.Parallel()
	conn, err := withNotes(t, dbtest.Postgres(t)).Conn(t.Context())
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
	tx, err := withNotes(t, dbtest.Postgres(t)).BeginTx(t.Context(), nil)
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
	tx, err := withNotes(t, dbtest.Postgres(t)).BeginTx(t.Context(), nil)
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

func TestTheLoginPIDIsReadFromLibPQ(t *testing.T) {
	t.Parallel()
	conn, err := openPool(t, dbtest.Postgres(t), PoolOptions{}).Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	var want int64
	require.NoError(t, conn.QueryRowContext(t.Context(), "SELECT pg_backend_pid()").Scan(&want))
	require.NoError(t, conn.Raw(func(raw any) error {
		got, found := loginPID(raw.(*connection).pqConn)
		assert.True(t, found, "lib/pq no longer has an integer field named pid")
		assert.Equal(t, want, got)
		return nil
	}))
}

func TestALibPQWithoutThePIDFieldIsTakenForAPoolerWithOneWarning(t *testing.T) {
	type renamed struct{ driver.Conn }
	type retyped struct {
		driver.Conn
		pid string
	}
	var logged strings.Builder
	server, err := NewServer("postgres://127.0.0.1/unused", Password{}, slog.New(slog.NewTextHandler(&logged, nil)))
	require.NoError(t, err)
	for _, conn := range []driver.Conn{&renamed{}, renamed{}, (*renamed)(nil), &retyped{pid: "0"}} {
		require.False(t, server.ownsSession(conn, int64(0)), "%T", conn)
	}
	require.Equal(t, 1, strings.Count(logged.String(), "lib/pq hides its process id"))
}
