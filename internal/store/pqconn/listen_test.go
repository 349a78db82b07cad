package pqconn

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestListenHearsNotificationsUntilItsContextEnds(t *testing.T) {
	t.Parallel()
	address, heard := dbtest.Postgres(t), make(chan string, 2)
	ctx, cancel := context.WithCancel(t.Context())
	listening := inBackground(func() error {
		return Listen(ctx, address, Password{}, "news", func() { heard <- "ready" }, func(payload string) { heard <- payload })
	})
	require.Equal(t, "ready", outcome(t, heard))
	_, err := openPool(t, address, PoolOptions{}).ExecContext(t.Context(), "NOTIFY news, 'events'")
	require.NoError(t, err)
	require.Equal(t, "events", outcome(t, heard))
	cancel()
	require.Error(t, outcome(t, listening))
}

func TestListenGivesUpOnASilentServer(t *testing.T) {
	t.Parallel()
	proxy, address := behindProxy(t, dbtest.Postgres(t))
	proxy.Silence(true)
	require.Error(t, outcome(t, inBackground(func() error {
		return Listen(t.Context(), address, Password{}, "news", nil, nil)
	})))
}
