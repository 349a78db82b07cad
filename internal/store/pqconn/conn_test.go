package pqconn

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACommitWhoseWaitForTheStandbyIsCancelledFails(t *testing.T) {
	t.Parallel()
	// Only the sessions that ask for it wait for the standby, which never comes.
	server := ownServer(t, map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"})
	watcher := withNotes(t, server.URL())
	pool := openPool(t, server.URL(), PoolOptions{Session: "SET synchronous_commit = on"})
	for name, commit := range map[string]func() error{
		"statement": func() error { return insertNote(t, pool) },
		"query": func() error {
			return pool.QueryRowContext(t.Context(), "INSERT INTO notes VALUES ($1) RETURNING 1", "a note").Scan(new(int))
		},
		"transaction": func() error {
			tx, err := pool.BeginTx(t.Context(), nil)
			if err != nil {
				return err
			}
			assert.NoError(t, insertNote(t, tx))
			return tx.Commit()
		},
	} {
		committing := inBackground(commit)
		_, err := watcher.ExecContext(t.Context(), "SELECT pg_cancel_backend($1)", awaitWaiter(t, watcher, "SyncRep"))
		require.NoError(t, err)
		require.ErrorIs(t, outcome(t, committing), ErrUnreplicated, name)
	}
}

func TestALibPQThatLacksAMethodGivesAnErrorAndNoPanic(t *testing.T) {
	_, err := offering[pqConn](io.NopCloser(nil))
	require.ErrorContains(t, err, "this version of lib/pq lacks a method")
}
