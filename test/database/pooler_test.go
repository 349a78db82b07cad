package database_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracepgx"
)

func TestNoCommandFailsWhenPostgreSQLRestartsBehindAPausedPgBouncer(t *testing.T) {
	rig.NeedsOwnPool(t, "its owner dials")
	t.Parallel()
	const commands = 8
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	bouncer, err := dbtest.StartPgBouncer(t.Context(), server.URL(), 2*commands)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	r := rig.New(t, bouncer.URL()+"&connect_timeout=2")

	// Half of the commands find a connection, and half must dial.
	var release []func() error
	for range commands / 2 {
		conn, err := r.DB().Conn(t.Context())
		require.NoError(t, err)
		release = append(release, conn.Close)
	}
	for _, free := range release {
		require.NoError(t, free())
	}
	require.NoError(t, bouncer.Operate(t.Context(), "PAUSE"))
	outlasted, results := time.After(3*time.Second), make(chan error, commands)
	for range commands {
		go func() {
			results <- r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				return rig.ExecIn(ctx, tx, "INSERT INTO effects SELECT 1, 'a', pg_sleep(0.5)::text")
			})
		}()
	}
	require.NoError(t, server.Stop())
	require.NoError(t, server.Restart())
	<-outlasted // the pause is longer than connect_timeout
	require.NoError(t, bouncer.Operate(t.Context(), "RESUME"))
	for range commands {
		assert.NoError(t, rig.Receive(t, results))
	}
	require.Equal(t, commands, r.Count("effects"))
}

// The one server connection would be left listening, and every client would get notifications that it never asked for.
func TestNothingListensThroughPgBouncer(t *testing.T) {
	behindPgBouncer(t, 1, func(t *testing.T, pooled string) {
		producer := rig.New(t, pooled)
		for n, r := range []*rig.Rig{producer.Replica(), producer.Replica(millracepgx.WithPool(producer.Pool(4)))} {
			r.HandleLoans(rig.Apply)
			stop := r.Start()
			producer.Publish(rig.Event("a", "1"))
			r.AwaitCount(n+1, "effects")
			r.Await("the choice to listen or to poll", func() bool {
				return r.Count("pg_listening_channels()") > 0 || strings.Count(r.Logs.String(), "behind a pooler") > n
			})
			require.Zero(t, r.Count("pg_listening_channels()"))
			stop()
		}
		require.NotContains(t, producer.Logs.String(), "cannot listen")
		requireNoFailedStatement(producer)
	})
}
