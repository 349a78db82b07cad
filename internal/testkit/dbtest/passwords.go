package dbtest

import (
	"context"
	"net/url"
	"os"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"
)

// Guarded starts a server that asks the role "app" for its password. address is that role's, without the password.
func Guarded(t testing.TB, password string) (server *Server, address string) {
	t.Helper()
	server, err := Start(Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	rules := "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	require.NoError(t, os.WriteFile(server.sandbox.path("data/pg_hba.conf"), []byte(rules), 0o600))
	require.NoError(t, server.Restart())
	require.NoError(t, execute(t.Context(), server.URL(), "CREATE ROLE app LOGIN CREATEROLE; GRANT ALL ON SCHEMA public TO app"))
	require.NoError(t, server.ChangePassword(t.Context(), password))
	app := url.URL{Scheme: "postgres", User: url.User("app"), Host: server.Addr(), Path: "/postgres", RawQuery: "sslmode=disable"}
	return server, app.String()
}

// ChangePassword gives the role "app" a new password, and then ends its sessions.
func (s *Server) ChangePassword(ctx context.Context, password string) error {
	if err := execute(ctx, s.URL(), "ALTER ROLE app PASSWORD "+pq.QuoteLiteral(password)); err != nil {
		return err
	}
	return execute(ctx, s.URL(), "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = 'app'")
}
