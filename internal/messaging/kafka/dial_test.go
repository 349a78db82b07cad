package kafka

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
)

func TestABrokerThatTheClusterNamesGetsNoSecretInTheClear(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel() // so that nothing is dialled, even if the check is missing
	dial := func(allowed bool) error {
		settings := config.Kafka{Brokers: []string{"localhost:1"}, SASL: config.SASL{AllowCleartext: allowed}}
		cluster := NewCluster("lending", settings).WithToken(func(context.Context) (string, error) { return "hunter2", nil })
		_, err := cluster.ClientConfig(ended, patience).Net.Proxy.Dialer.Dial("tcp", "192.0.2.1:9092")
		return err
	}
	require.ErrorContains(t, dial(false), "kafka.sasl.allow_cleartext")
	require.ErrorIs(t, dial(true), context.Canceled)
}
