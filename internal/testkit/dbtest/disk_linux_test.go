package dbtest

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// TestFullDiskFailsSQLitesWritesUntilItIsFreed runs itself again, as the writer.
func TestFullDiskFailsSQLitesWritesUntilItIsFreed(t *testing.T) {
	if file := os.Getenv("WRITE_TO"); file != "" {
		db, err := sql.Open("sqlite", file+"?_pragma=journal_mode(wal)")
		require.NoError(t, err)
		failed := false
		for range time.Tick(5 * time.Millisecond) {
			_, err := db.Exec("CREATE TABLE IF NOT EXISTS loans (id); INSERT INTO loans VALUES (1)")
			fmt.Printf("failed before: %t, now: %v\n", failed, err)
			failed = failed || err != nil
		}
	}
	writer := proctest.Start(t, proctest.Command{
		Path: os.Args[0],
		Args: []string{"-test.run=^" + t.Name() + "$"},
		Env:  []string{"WRITE_TO=" + filepath.Join(t.TempDir(), "test.db")},
	})
	writer.WaitLine("false, now: <nil>")
	require.NoError(t, FillDisk(t.Context(), writer.Process))
	writer.WaitLine("true, now: disk I/O error")
	require.NoError(t, FreeDisk(t.Context(), writer.Process))
	writer.WaitLine("true, now: <nil>")
}
