package pqconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/netfault"
)

const patience = 30 * time.Second

func newServer(t *testing.T, address string) *Server {
	t.Helper()
	server, err := NewServer(address, Password{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return server
}

func poolOf(t *testing.T, connector driver.Connector) *sql.DB {
	t.Helper()
	pool := sql.OpenDB(connector)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	return pool
}

func openPool(t *testing.T, address string, opts PoolOptions) *sql.DB {
	t.Helper()
	return poolOf(t, newServer(t, address).Connector(opts))
}

// withNotes creates a table of notes, and returns a pool on its database.
func withNotes(t *testing.T, address string) *sql.DB {
	t.Helper()
	pool := openPool(t, address, PoolOptions{})
	_, err := pool.ExecContext(t.Context(), "CREATE TABLE notes (text text)")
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

// ownServer is for a test that changes what others would share.
func ownServer(t *testing.T, settings map[string]string) *dbtest.Server {
	t.Helper()
	server, err := dbtest.Start(dbtest.Options{Settings: settings})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}

func behindProxy(t *testing.T, direct string) (proxy *netfault.Proxy, address string) {
	t.Helper()
	parsed, err := url.Parse(direct)
	require.NoError(t, err)
	proxy, err = netfault.Start(parsed.Host)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	parsed.Host = proxy.Addr()
	return proxy, parsed.String()
}

func inBackground(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

func outcome[T any](t *testing.T, result <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-result:
	case <-time.After(patience):
		require.FailNow(t, "the call is still waiting")
	}
	return value
}

// awaitRow waits until query returns a number.
func awaitRow(t *testing.T, pool *sql.DB, query string, args ...any) (number int) {
	t.Helper()
	require.Eventually(t, func() bool {
		return pool.QueryRowContext(t.Context(), query, args...).Scan(&number) == nil
	}, patience, 10*time.Millisecond, query)
	return number
}

// awaitWaiter returns the process that waits for event.
func awaitWaiter(t *testing.T, pool *sql.DB, event string) (pid int) {
	t.Helper()
	return awaitRow(t, pool, "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1", event)
}

func awaitSilenced(t *testing.T, proxy *netfault.Proxy) {
	t.Helper()
	require.Eventually(t, func() bool { return proxy.Counts().Silenced > 0 }, patience, time.Millisecond)
}
