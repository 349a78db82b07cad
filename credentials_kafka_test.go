package millrace_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// Open dials no broker.
func TestOpenRefusesALoginThatWouldCrossTheNetworkInTheClear(t *testing.T) {
	byToken := []millrace.Option{millrace.WithKafkaToken(func(context.Context) (string, error) { return "hunter2", nil })}
	byPassword := func(mechanism string) millrace.SASLConfig {
		return millrace.SASLConfig{Mechanism: mechanism, Username: "app", Password: "hunter2"}
	}
	open := func(login millrace.SASLConfig, opts []millrace.Option, tls bool, brokers ...string) error {
		cfg := millrace.DefaultConfig()
		cfg.Service, cfg.Database.URL = "lending", dbtest.SQLite(t)
		cfg.Kafka.Brokers, cfg.Kafka.SASL, cfg.Kafka.TLS.Enabled = brokers, login, tls
		client, err := millrace.Open(t.Context(), cfg, opts...)
		if err != nil {
			return err
		}
		return client.Close()
	}
	const far = "kafka.invalid:9092"
	for login, opts := range map[millrace.SASLConfig][]millrace.Option{byPassword("PLAIN"): nil, {}: byToken} {
		require.ErrorContains(t, open(login, opts, false, "localhost:1", far), far+" in the clear: set kafka.tls.enabled")
		require.NoError(t, open(login, opts, false, "localhost:1", "127.0.0.1:1", "[::1]:1"))
		require.NoError(t, open(login, opts, true, far))
		login.AllowCleartext = true
		require.NoError(t, open(login, opts, false, far))
	}
	require.NoError(t, open(byPassword("scram-sha-512"), nil, false, far))
}
