package netfault_test

import (
	"database/sql"
	"io"
	"net"
	"net/url"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/netfault"
)

const patience = time.Minute

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func start(t *testing.T, target string) *netfault.Proxy {
	t.Helper()
	proxy, err := netfault.Start(target)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// connect returns both ends of a connection through the proxy.
func connect(t *testing.T, proxy *netfault.Proxy, target net.Listener) (client, server net.Conn) {
	t.Helper()
	client, err := net.Dial("tcp", proxy.Addr())
	require.NoError(t, err)
	server, err = target.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	send(t, client, "hello")
	expect(t, server, "hello")
	return client, server
}

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	require.NoError(t, err)
}

func expect(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(patience)))
	got := make([]byte, len(text))
	_, err := io.ReadFull(conn, got)
	require.NoError(t, err)
	require.Equal(t, text, string(got))
}

func readError(conn net.Conn, wait time.Duration) error {
	_ = conn.SetReadDeadline(time.Now().Add(wait))
	_, err := conn.Read(make([]byte, 1))
	return err
}

func await(t *testing.T, proxy *netfault.Proxy, want netfault.Counts) {
	t.Helper()
	require.Eventually(t, func() bool { return proxy.Counts() == want }, patience, time.Millisecond)
}

func TestSilenceHoldsBothWaysAndLosesNothing(t *testing.T) {
	target := listen(t)
	proxy := start(t, target.Addr().String())
	client, server := connect(t, proxy, target)
	proxy.Silence(true)
	send(t, client, "request")
	send(t, server, "reply")
	await(t, proxy, netfault.Counts{Attempts: 1, Open: 1, Silenced: 2})
	require.ErrorIs(t, readError(client, 20*time.Millisecond), os.ErrDeadlineExceeded)
	require.ErrorIs(t, readError(server, 20*time.Millisecond), os.ErrDeadlineExceeded)
	proxy.Silence(false)
	expect(t, server, "request")
	expect(t, client, "reply")
}

func TestAbandonedConnectionStaysOpenAndMuteBesideNewOnes(t *testing.T) {
	target := listen(t)
	proxy := start(t, target.Addr().String())
	client, server := connect(t, proxy, target)
	proxy.Abandon()
	send(t, server, "reply")
	require.NoError(t, server.Close())
	connect(t, proxy, target)
	await(t, proxy, netfault.Counts{Attempts: 2, Open: 2, Silenced: 1})
	require.ErrorIs(t, readError(client, 20*time.Millisecond), os.ErrDeadlineExceeded)
}

func TestResetBreaksConnectionsAndRetargetMovesNewOnes(t *testing.T) {
	first, second := listen(t), listen(t)
	proxy := start(t, first.Addr().String())
	client, server := connect(t, proxy, first)
	proxy.Retarget(second.Addr().String())
	proxy.Reset()
	require.ErrorIs(t, readError(client, patience), syscall.ECONNRESET)
	require.ErrorIs(t, readError(server, patience), io.EOF)
	connect(t, proxy, second)
	await(t, proxy, netfault.Counts{Attempts: 2, Open: 1, Resets: 1})
}

func TestDroppedReplyLeavesNoGapInAStream(t *testing.T) {
	target := listen(t)
	proxy := start(t, target.Addr().String())
	client, server := connect(t, proxy, target)
	proxy.DropReplies(true)
	send(t, client, "request")
	expect(t, server, "request")
	send(t, server, "reply")
	await(t, proxy, netfault.Counts{Attempts: 1, Open: 1, Dropped: 1})
	proxy.DropReplies(false)
	require.ErrorIs(t, readError(client, patience), syscall.ECONNRESET)
}

func TestCommitWhoseReplyIsLostHasHappened(t *testing.T) {
	address, err := url.Parse(dbtest.Postgres(t))
	require.NoError(t, err)
	proxy := start(t, address.Host)
	address.Host = proxy.Addr()
	db, err := sql.Open("postgres", address.String())
	require.NoError(t, err)
	defer db.Close()
	commit := func(statement string) error {
		tx, err := db.Begin()
		require.NoError(t, err)
		_, err = tx.Exec(statement)
		require.NoError(t, err)
		return tx.Commit()
	}

	proxy.LoseCommitReplies(1)
	require.Error(t, commit("CREATE TABLE loans (id int)"))
	require.NoError(t, commit("INSERT INTO loans VALUES (1)"))
	require.Equal(t, 1, proxy.Counts().LostCommits)
}
