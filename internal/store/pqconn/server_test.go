package pqconn

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestOneRoundTripRunsAStatementBeforeAnyReply(t *testing.T) {
	t.Parallel()
	direct := dbtest.Postgres(t)
	watcher := withNotes(t, direct)
	proxy, address := behindProxy(t, direct)
	pool := openPool(t, address, PoolOptions{OneRoundTrip: true})
	defer proxy.Close()
	require.NoError(t, pool.PingContext(t.Context()))
	proxy.DropReplies(true)
	inserting := inBackground(func() error {
		_, err := pool.ExecContext(t.Context(), "INSERT INTO notes VALUES ($1)", "a note")
		return err
	})
	awaitRow(t, watcher, "SELECT 1 FROM notes")
	proxy.Close()
	require.Error(t, outcome(t, inserting))
}

func TestABadURLIsReportedWithoutItsPassword(t *testing.T) {
	const address = "postgres://ann:secret@127.0.0.1:port/loans"
	_, err := NewServer(address, Password{}, slog.New(slog.DiscardHandler))
	require.Equal(t, errBadURL, err)
	require.Equal(t, errBadURL, Listen(t.Context(), address, Password{}, "news", nil, nil))
}
