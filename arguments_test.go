package millrace_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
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
	source := millrace.HandlerSource(make(rig.Feed))
	subscriber, err := client.Subscriber("ledger", source)
	require.NoError(t, err)
	require.NoError(t, errorOf(subscriber.Subscribe(t.Context(), "loans")))
	require.NoError(t, errorOf(client.NewIdempotent(nobody)))
	for cause, err := range map[string]error{
		"already handles":    errorOf(subscriber.Subscribe(t.Context(), "loans")),
		"consumer name":      errorOf(client.Subscriber("", source)),
		"is illegal":         errorOf(subscriber.Subscribe(t.Context(), "no spaces")),
		"HandlerAttempts":    errorOf(client.Subscriber("mail", source, millrace.HandlerAttempts(0))),
		"a caller function":  errorOf(client.NewIdempotent(nil)),
		"IdempotentFor":      errorOf(client.NewIdempotent(nobody, millrace.IdempotentFor(0))),
		"IdempotentMaxBytes": errorOf(client.NewIdempotent(nobody, millrace.IdempotentMaxBytes(-1))),
	} {
		require.ErrorContains(t, err, cause)
	}
}
