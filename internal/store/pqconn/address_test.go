package pqconn

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestEachFormOfAListOfHostsIsRead(t *testing.T) {
	for list, want := range map[string][]any{
		"a:1,b:2":         {"a", 1, "b", 2},
		"a:1,b":           {"a", 1, "b", 5432},
		"a,b:2":           {"a", 2, "b", 2},
		"[::1]:1,[::2]:2": {"::1", 1, "::2", 2},
		"a,[::2]":         {"a", 5432, "::2", 5432},
	} {
		cfg := newServer(t, "postgres://app:p,w@"+list+"/loans").cfg
		require.Equal(t, want, []any{cfg.Host, int(cfg.Port), cfg.Multi[0].Host, int(cfg.Multi[0].Port)}, list)
		require.Equal(t, "app p,w loans", cfg.User+" "+cfg.Password+" "+cfg.Database)
	}
	require.Equal(t, "/run", newServer(t, "postgres://?host=/run").cfg.Host)
}

func TestSeveralHostsLeadToThePrimaryBeforeAndAfterASwitchOver(t *testing.T) {
	t.Parallel()
	primary := ownServer(t, nil)
	standby, err := primary.AddStandby(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Close()) })
	first, _ := behindProxy(t, standby.URL())
	address := "postgres://postgres@" + first.Addr() + "," + standby.Addr() + "," + primary.Addr() + "/postgres?sslmode=disable&connect_timeout=1"
	first.Silence(true)
	pool := withNotes(t, address)
	pool.SetMaxIdleConns(0)
	before := first.Counts()
	require.NoError(t, insertNote(t, pool))
	require.Equal(t, before, first.Counts(), "a later dial starts at the host that answered")
	first.Close()

	require.NoError(t, primary.SwitchOver(t.Context(), standby))
	require.NoError(t, insertNote(t, pool))
	ctx, cancel := context.WithCancel(t.Context())
	ready := make(chan struct{})
	listening := inBackground(func() error { return Listen(ctx, address, Password{}, "news", func() { close(ready) }, nil) })
	outcome(t, ready)
	cancel()
	require.Error(t, outcome(t, listening))

	require.NoError(t, standby.Stop())
	require.ErrorIs(t, insertNote(t, pool), ErrNoConnection)
}

func TestPastedParametersConnectWithTheirMeaning(t *testing.T) {
	t.Parallel()
	address := dbtest.Postgres(t)
	for parameters, want := range map[string][2]string{
		"schema=Loans":        {"search_path", `"Loans"`},
		"currentSchema=a,b":   {"search_path", "a,b"},
		"ApplicationName=a+b": {"application_name", "a b"},
		"pgbouncer=true&channel_binding=prefer&keepalives=1&connectTimeout=5&ssl=": {"application_name", "millrace"},
		"TimeZone=Asia/Tokyo":           {"timezone", "Asia/Tokyo"},
		"app.tenant=7":                  {"app.tenant", "7"},
		"options=-c%20lock_timeout%3D5": {"lock_timeout", "5ms"},
	} {
		var got string
		pool := openPool(t, address+"&"+parameters, PoolOptions{})
		require.NoError(t, pool.QueryRowContext(t.Context(), "SELECT current_setting($1)", want[0]).Scan(&got), parameters)
		require.Equal(t, want[1], got, parameters)
	}
	require.ErrorContains(t, openPool(t, address+"&unheard_of=1", PoolOptions{}).PingContext(t.Context()), "a parameter of database.url")
}

func TestAPasswordFunctionThatHangsFailsOnlyItsDial(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	hanging := Password{Source: "the vault", Get: func(context.Context) (string, error) { <-release; return "late", nil }}
	server, err := NewServer(dbtest.Postgres(t), hanging, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, outcome(t, inBackground(func() error {
		_, err := server.Connector(PoolOptions{}).Connect(ctx)
		return err
	})), ErrNoConnection)
}

// behindTLS puts TLS before a server, with a certificate for 127.0.0.1 that is its own authority.
func behindTLS(t *testing.T, target string) (port, authority string) {
	t.Helper()
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	authority = filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	relay := func(client net.Conn) {
		defer client.Close()
		_, _ = io.CopyN(io.Discard, client, 8) // the request for TLS
		_, _ = client.Write([]byte("S"))
		secured := tls.Server(client, &tls.Config{Certificates: lender.TLS.Certificates})
		if server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target); err == nil {
			defer server.Close()
			go func() { _, _ = io.Copy(secured, server) }()
			_, _ = io.Copy(server, secured)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return (&url.URL{Host: listener.Addr().String()}).Port(), authority
}

func TestEachSSLModeChecksWhatTheManualSays(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(dbtest.Postgres(t))
	require.NoError(t, err)
	port, authority := behindTLS(t, address.Host)
	address.Host = "127.0.0.1:" + port
	trusting, misnamed := "&sslrootcert="+authority, "&host=other.invalid&hostaddr=127.0.0.1"
	for parameters, refusal := range map[string]string{
		"":                    "add sslrootcert=FILE",
		trusting:              "",
		trusting + misnamed:   "use a host name that the certificate has",
		"sslmode=require":     "",
		"sslmode=verify-ca":   "unknown authority",
		"sslmode=verify-full": "unknown authority",
		"sslmode=verify-ca" + trusting + misnamed:   "",
		"sslmode=verify-full" + trusting:            "",
		"sslmode=verify-full" + trusting + misnamed: "not other.invalid",
	} {
		address.RawQuery = parameters
		if err := openPool(t, address.String(), PoolOptions{}).PingContext(t.Context()); refusal == "" {
			require.NoError(t, err, parameters)
		} else {
			require.ErrorContains(t, err, refusal, parameters)
		}
	}
	var logged strings.Builder
	address.RawQuery = "sslmode=require&sslrootcert=" + authority + ".absent"
	server, err := NewServer(address.String(), Password{}, slog.New(slog.NewTextHandler(&logged, nil)))
	require.NoError(t, err)
	require.NoError(t, poolOf(t, server.Connector(PoolOptions{})).PingContext(t.Context()))
	require.Contains(t, logged.String(), "certificate is not checked")
}

func TestTheCertificateIsCheckedUnlessAModeIsWrittenSomewhere(t *testing.T) {
	address, err := url.Parse(dbtest.Postgres(t))
	require.NoError(t, err)
	address.RawQuery = ""
	require.ErrorContains(t, openPool(t, address.String(), PoolOptions{}).PingContext(t.Context()), "add sslmode=disable")
	require.EqualValues(t, "disable", newServer(t, "postgres://?host=/run").cfg.SSLMode)

	port, _ := behindTLS(t, address.Host)
	address.Host = "127.0.0.1:" + port
	listen := func() (listened bool, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err = Listen(ctx, address.String(), Password{}, "wakeups", func() { listened = true; cancel() }, func(string) {})
		return listened, err
	}
	_, err = listen()
	require.ErrorContains(t, err, "unknown authority")

	t.Setenv("PGSSLMODE", "require")
	require.NoError(t, openPool(t, address.String(), PoolOptions{}).PingContext(t.Context()))
	listened, err := listen()
	require.True(t, listened, err)
}
