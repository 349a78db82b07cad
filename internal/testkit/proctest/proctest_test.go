package proctest_test

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

func startChild(t *testing.T) *proctest.Child {
	t.Helper()
	path := proctest.Build(t, "internal/testkit/proctest/testdata/child")
	child := proctest.Start(t, proctest.Command{Path: path, Args: []string{"one"}, Env: []string{"GREETING=two"}})
	require.Equal(t, []string{"ready one two", "one", "two"}, child.WaitLine(`ready (\w+) (\w+)`))
	return child
}

func TestSignalsOutputAndExitCodeReachTheirReaders(t *testing.T) {
	child := startChild(t)
	child.Signal(syscall.SIGSTOP)
	child.Signal(syscall.SIGCONT)
	child.WaitLine("continued")
	child.Signal(syscall.SIGTERM)
	require.Equal(t, 3, child.Wait())
	require.Equal(t, "no newline\n", child.Stdout())
	require.Equal(t, "ready one two\ncontinued\nno newline\n", child.Output())
}

func TestWaitingForALineEndsWithTheProcess(t *testing.T) {
	child := startChild(t)
	child.Signal(syscall.SIGKILL)
	_, err := child.Process.WaitLine(t.Context(), regexp.MustCompile("never"))
	require.ErrorContains(t, err, "exited with code 137")
}

func TestFrozenChildEndsWithItsTest(t *testing.T) {
	var pid int
	t.Run("leave it frozen", func(t *testing.T) {
		child := startChild(t)
		child.Signal(syscall.SIGSTOP)
		pid = child.PID()
	})
	require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
}

// TestNothingOutlivesAKilledTestBinary runs itself twice more: as the owner of a database,
// a directory and a process, and as that process.
func TestNothingOutlivesAKilledTestBinary(t *testing.T) {
	as := func(role string) proctest.Command {
		return proctest.Command{
			Path: os.Args[0],
			Args: []string{"-test.run=^" + t.Name() + "$"},
			Env:  []string{"ROLE=" + role, dbtest.ServerVariable + "="},
		}
	}
	switch os.Getenv("ROLE") {
	case "listener":
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		defer listener.Close()
		fmt.Println("listening", listener.Addr())
		time.Sleep(time.Hour)
	case "owner":
		dir, err := proctest.NewScratchDir("millrace-scratch-")
		require.NoError(t, err)
		defer func() { require.NoError(t, dir.Remove()) }()
		database, err := url.Parse(dbtest.Postgres(t))
		require.NoError(t, err)
		fmt.Println("owning", database.Host, proctest.Start(t, as("listener")).WaitLine("listening (.+)")[1], dir.Path)
		time.Sleep(time.Hour)
	}

	owner := proctest.Start(t, as("owner"))
	owned := owner.WaitLine(`owning (\S+) (\S+) (.+)`)
	gone := func() []bool {
		_, err := os.Stat(owned[3])
		return []bool{refuses(t, owned[1]), refuses(t, owned[2]), errors.Is(err, os.ErrNotExist)}
	}
	require.NotContains(t, gone(), true)
	owner.Kill()
	require.Eventually(t, func() bool { g := gone(); return g[0] && g[1] && g[2] }, 30*time.Second, 10*time.Millisecond)
}

func refuses(t *testing.T, address string) bool {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
