package store

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// oneSQLiteConn has a table "numbers" with the rows 1 and 2, and gives a look at what the connection keeps.
func oneSQLiteConn(t *testing.T) (conn *sql.Conn, idle map[string]compiled) {
	t.Helper()
	connector, err := sqliteConnector(filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	db := sql.OpenDB(guardedConnector{connector})
	conn, err = db.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, conn.Close())
		assert.NoError(t, db.Close())
		assert.Empty(t, idle)
	})
	_, err = conn.ExecContext(t.Context(), "CREATE TABLE numbers (n INTEGER UNIQUE); INSERT INTO numbers VALUES (1), (2)")
	require.NoError(t, err)
	require.NoError(t, conn.Raw(func(raw any) error {
		idle = raw.(guardedConn).fullConn.(compiledConn).idle
		return nil
	}))
	return conn, idle
}

func TestSQLiteCompilesARepeatedStatementOnceAndKeepsOnlySoMany(t *testing.T) {
	t.Parallel()
	conn, idle := oneSQLiteConn(t)
	const insert = "INSERT INTO numbers VALUES ($1)"
	exec := func(query string, n int) error {
		_, err := conn.ExecContext(t.Context(), query, n)
		return err
	}
	require.NoError(t, exec(insert, 3))
	first := idle[insert]
	require.NoError(t, exec(insert, 4))
	require.Same(t, first, idle[insert])
	require.ErrorContains(t, exec(insert, 4), "UNIQUE")
	require.NoError(t, exec(insert, 5))
	for n := range 2 * mostCompiled {
		require.NoError(t, exec(fmt.Sprint("SELECT $1 + ", n), n))
	}
	require.Len(t, idle, mostCompiled)
}

func TestACompiledQueryRunsBesideItsOwnOpenRows(t *testing.T) {
	t.Parallel()
	conn, _ := oneSQLiteConn(t)
	const from = "SELECT n FROM numbers WHERE n >= $1 ORDER BY n"
	var outer, inner int
	require.NoError(t, conn.QueryRowContext(t.Context(), from, 1).Scan(&inner))
	rows, err := conn.QueryContext(t.Context(), from, 1)
	require.NoError(t, err)
	defer rows.Close()
	for want := 1; want <= 2; want++ {
		require.True(t, rows.Next())
		require.NoError(t, rows.Scan(&outer))
		require.NoError(t, conn.QueryRowContext(t.Context(), from, 2).Scan(&inner))
		require.Equal(t, []int{want, 2}, []int{outer, inner})
	}
	require.False(t, rows.Next())
	require.NoError(t, rows.Err())
}

func TestACompiledQueryFollowsItsTable(t *testing.T) {
	t.Parallel()
	conn, _ := oneSQLiteConn(t)
	columns := func() (described []string) {
		rows, err := conn.QueryContext(t.Context(), "SELECT * FROM numbers WHERE n = $1", 1)
		require.NoError(t, err)
		defer rows.Close()
		types, err := rows.ColumnTypes()
		require.NoError(t, err)
		for _, column := range types {
			described = append(described, column.Name()+" "+column.DatabaseTypeName())
		}
		require.NoError(t, rows.Err())
		return described
	}
	require.Equal(t, []string{"n INTEGER"}, columns())
	_, err := conn.ExecContext(t.Context(), "ALTER TABLE numbers ADD COLUMN name TEXT")
	require.NoError(t, err)
	require.Equal(t, []string{"n INTEGER", "name TEXT"}, columns())
}
