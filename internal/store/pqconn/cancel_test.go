package pqconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestClosingAPoolLeavesNoCancelRequestOpen(t *testing.T) {
	t.Parallel()
	connector := newServer(t, dbtest.Postgres(t)).Connector(PoolOptions{OneRoundTrip: true})
	conn, err := connector.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	line := conn.(*connection).line
	dialToCancel := func() (net.Conn, error) { return line.Dial("tcp", line.socket.Load().RemoteAddr().String()) }

	opened := time.Now()
	request, err := dialToCancel()
	require.NoError(t, err)
	var answered atomic.Bool
	time.AfterFunc(silenceGrace/10, func() {
		answered.Store(true)
		_ = request.Close()
	})
	require.NoError(t, sql.OpenDB(connector).Close())
	require.True(t, answered.Load() || time.Since(opened) >= silenceGrace, "the pool closed before its cancel request")

	_, err = dialToCancel()
	require.ErrorIs(t, err, net.ErrClosed)
}

func TestLibPQCancelsAStatementThroughOurDialer(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	conn, err := newServer(t, url).Connector(PoolOptions{}).Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	ours := conn.(*connection)
	ctx, cancel := context.WithCancel(t.Context())
	sleeping := inBackground(func() error {
		_, err := ours.ExecContext(ctx, "SELECT pg_sleep(600)", nil)
		return err
	})
	awaitWaiter(t, openPool(t, url, PoolOptions{}), "PgSleep")
	cancel()
	require.Error(t, outcome(t, sleeping))
	require.True(t, ours.line.cancelled.Load(), "the cancel request went round our dialer")
	require.ErrorIs(t, ours.ResetSession(t.Context()), driver.ErrBadConn)
}

func TestAnIdleConnectionIsDroppedOnceASiblingWasFoundSilent(t *testing.T) {
	t.Parallel()
	conn, err := newServer(t, dbtest.Postgres(t)).Connector(PoolOptions{}).Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	ours := conn.(*connection)
	require.NoError(t, ours.ResetSession(t.Context()))
	ours.line.cuts.Add(1)
	require.ErrorIs(t, ours.ResetSession(t.Context()), driver.ErrBadConn)
}
