package pqconn

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFollowingFreesACallThatHangsOnTheOldPrimary(t *testing.T) {
	t.Parallel()
	old, promoted := ownServer(t, nil), ownServer(t, nil)
	proxy, address := behindProxy(t, old.URL())
	server := newServer(t, address)
	connector := server.Connector(PoolOptions{})
	pool := poolOf(t, connector)
	defer proxy.Close()
	require.NoError(t, pool.PingContext(t.Context()))
	whilePrimary := server.WhilePrimary()

	proxy.Abandon()
	hanging := inBackground(func() error { return pool.PingContext(context.Background()) })
	awaitSilenced(t, proxy)
	proxy.Retarget(promoted.Addr())
	ctx, stop := context.WithCancel(t.Context())
	following := inBackground(func() error {
		server.Follow(ctx, pool, connector)
		return nil
	})

	_ = outcome(t, hanging) // database/sql may have tried it again on the new primary
	outcome(t, whilePrimary.Done())
	require.NoError(t, pool.PingContext(t.Context()))
	stop()
	require.NoError(t, outcome(t, following))
}
