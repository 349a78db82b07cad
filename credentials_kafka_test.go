package millrace_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestWithKafkaTokenReplacesATokenFileButNotAPassword(t *testing.T) {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = "lending", dbtest.SQLite(t)
	byToken := millrace.WithKafkaToken(func(context.Context) (string, error) { return "token", nil })

	_, err := millrace.Open(t.Context(), cfg, millrace.WithKafkaToken(nil))
	require.ErrorContains(t, err, "WithKafkaToken: the function is nil")

	cfg.Kafka.SASL = millrace.SASLConfig{Mechanism: "plain", Username: "lending", Password: "hunter2"}
	_, err = millrace.Open(t.Context(), cfg, byToken)
	require.ErrorContains(t, err, "kafka.sasl is set for a password")

	cfg.Kafka.SASL = millrace.SASLConfig{Mechanism: "oauthbearer", TokenFile: "absent"}
	_, err = millrace.Open(t.Context(), cfg)
	require.ErrorContains(t, err, "kafka.sasl.token_file: cannot open the file")
	client, err := millrace.Open(t.Context(), cfg, byToken)
	require.NoError(t, err)
	require.NoError(t, client.Close())
}
