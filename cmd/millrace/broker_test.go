package main

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func startBroker(t *testing.T, dir string) (b background, address string) {
	t.Helper()
	b = inBackground(t, "broker", "--listen", "127.0.0.1:0", "--data", dir)
	return b, b.await(`MILLRACE_KAFKA_BROKERS=(\S+) `)
}

func TestTwoServicesShareTheBrokerAndItsDataOutlivesARestart(t *testing.T) {
	t.Parallel()
	dir, handled := t.TempDir(), make(chan string, 10)
	// Each service has a new database, so only the broker can remember a record or an offset.
	service := func(name, address string) site {
		s := site{t: t, file: filepath.Join(t.TempDir(), name+".yaml")}
		settings := fmt.Appendf(nil, "service: %s\ndatabase:\n  url: %s\nkafka: {brokers: [%q]}", name, dbtest.SQLite(t), address)
		require.NoError(t, os.WriteFile(s.file, settings, 0o600))
		s.must("migrate")
		return s
	}
	send := func(address, id string) {
		s := service("lending", address)
		s.publish("loans", "a", id)
		defer s.client().Start()()
		s.awaitIDs([]string{id}, "outbox", "list", "--state", "sent")
	}
	receive := func(address string) string {
		ledger := service("ledger", address).client()
		ledger.HandleLoans(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
			handled <- e.ID
			return nil
		})
		defer ledger.Start()()
		id := rig.Receive(t, handled)
		ledger.AwaitCount(1, "millrace_inbox")
		return id
	}

	first, address := startBroker(t, dir)
	require.Contains(t, first.output.String(), "for development")
	send(address, "a1")
	require.Equal(t, "a1", receive(address))
	send(address, "a2")
	require.Zero(t, first.stop())

	_, address = startBroker(t, dir)
	require.Equal(t, "a2", receive(address))
}

func TestTheBrokerNamesWhatKeepsItFromStarting(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, address := startBroker(t, dir)
	for cause, want := range map[string]struct {
		code int
		args []string
	}{
		"choose another port":     {exitFailed, []string{"--listen", address}},
		"another broker is using": {exitFailed, []string{"--listen", "127.0.0.1:0", "--data", dir}},
		"--data is empty":         {exitUsage, []string{"--listen", "127.0.0.1:0", "--data="}},
		"must be host:port":       {exitUsage, []string{"--listen", "127.0.0.1"}},
		"must name one address":   {exitUsage, []string{"--listen", strings.TrimPrefix(address, "127.0.0.1")}},
	} {
		result := invoke(t.Context(), append([]string{"broker"}, want.args...)...)
		require.Equal(t, want.code, result.code, cause)
		require.Contains(t, result.stderr, cause)
	}
}

func TestTheBrokersDefaultAddressIsLoopback(t *testing.T) {
	require.True(t, netip.MustParseAddrPort(new(tool).brokerCommand().Flag("listen").DefValue).Addr().IsLoopback())
}
