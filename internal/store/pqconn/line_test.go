package pqconn

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestAContextFreesACallFromASilentServer(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]func(context.Context, *sql.DB) error{
		"statement": func(ctx context.Context, pool *sql.DB) error {
			_, err := pool.ExecContext(ctx, "SELECT 1")
			return err
		},
		"prepared statement": func(ctx context.Context, pool *sql.DB) error {
			return pool.QueryRowContext(ctx, Prepared("SELECT 1")).Scan(new(int))
		},
		"begin": func(ctx context.Context, pool *sql.DB) error {
			_, err := pool.BeginTx(ctx, nil)
			return err
		},
		"dial": func(ctx context.Context, pool *sql.DB) error {
			pool.SetMaxIdleConns(0)
			return pool.PingContext(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy, address := behindProxy(t, dbtest.Postgres(t))
			pool := openPool(t, address+"&connect_timeout=600", PoolOptions{})
			defer proxy.Close() // so that a failure does not also hang the pool's Close
			require.NoError(t, pool.PingContext(t.Context()))
			proxy.Silence(true)
			ctx, cancel := context.WithCancel(t.Context())
			calling := inBackground(func() error { return call(ctx, pool) })
			awaitSilenced(t, proxy)
			cancel()
			require.Error(t, outcome(t, calling))
		})
	}
}

func TestHangingUpEndsACommitThatGetsNoAnswer(t *testing.T) {
	t.Parallel()
	proxy, address := behindProxy(t, dbtest.Postgres(t))
	var control Control
	tx, err := openPool(t, address, PoolOptions{}).BeginTx(WithControl(t.Context(), &control), nil)
	require.NoError(t, err)
	defer proxy.Close()
	proxy.Silence(true)
	committing := inBackground(tx.Commit)
	awaitSilenced(t, proxy)
	control.HangUp()
	require.Error(t, outcome(t, committing))
}
