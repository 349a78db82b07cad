package pqconn

import (
	"database/sql"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestClosingAPoolLeavesNoCancelRequestOpen(t *testing.T) {
	t.Parallel()
	server, err := NewServer(dbtest.Postgres(t))
	require.NoError(t, err)
	connector := server.Connector(PoolOptions{OneRoundTrip: true})
	conn, err := connector.Connect(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	line := conn.(*postgresConn).line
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
