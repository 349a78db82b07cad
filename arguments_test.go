package millrace_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func unstartedClient(t *testing.T, tune func(*millrace.Config), opts ...millrace.Option) *millrace.Client {
	t.Helper()
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = "lending", "sqlite:"+filepath.Join(t.TempDir(), "lending.db")
	tune(&cfg)
	client, err := millrace.Open(t.Context(), cfg, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func untuned(*millrace.Config) {}

func errorOf[T any](_ T, err error) error { return err }

func TestABadArgumentToMiddlewareIsAnErrorAtStartUp(t *testing.T) {
	client, nobody := unstartedClient(t, untuned), func(*http.Request) string { return "" }
	require.NoError(t, errorOf(client.NewInbox("ledger", "loans")))
	require.NoError(t, errorOf(client.NewIdempotent(nobody)))
	for cause, err := range map[string]error{
		"already handles":    errorOf(client.NewInbox("ledger", "loans")),
		"consumer name":      errorOf(client.NewInbox("", "loans")),
		"is illegal":         errorOf(client.NewInbox("mail", "no spaces")),
		"HandlerAttempts":    errorOf(client.NewInbox("mail", "loans", millrace.HandlerAttempts(0))),
		"a caller function":  errorOf(client.NewIdempotent(nil)),
		"IdempotentFor":      errorOf(client.NewIdempotent(nobody, millrace.IdempotentFor(0))),
		"IdempotentMaxBytes": errorOf(client.NewIdempotent(nobody, millrace.IdempotentMaxBytes(-1))),
	} {
		require.ErrorContains(t, err, cause)
	}
}
