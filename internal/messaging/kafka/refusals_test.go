package kafka

import (
	"context"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
)

func askForLoans(ctx context.Context, cluster Cluster) error {
	client, err := sarama.NewClient(cluster.addresses(), cluster.ClientConfig(ctx, patience))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.RefreshMetadata("loans")
}

func TestDialsInAnOutageDoNotGrowWithTheClients(t *testing.T) {
	cluster, _ := embedded(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	var dials atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			dials.Add(1)
			_ = conn.Close()
		}
	}()
	down := cluster
	down.Config.Brokers = []string{listener.Addr().String()}

	began := time.Now()
	for range 200 {
		require.ErrorIs(t, askForLoans(t.Context(), down), sarama.ErrOutOfBrokers)
	}
	require.LessOrEqual(t, dials.Load(), 1+int64(time.Since(began)/refusalMemory))
	require.NoError(t, askForLoans(t.Context(), cluster), "another broker is not held to this one's refusal")

	before := dials.Load()
	time.Sleep(refusalMemory)
	require.Error(t, askForLoans(t.Context(), down))
	require.Greater(t, dials.Load(), before, "a refusal is soon forgotten")
}

func TestOneClientsEndIsNoRefusal(t *testing.T) {
	cluster, _ := embedded(t)
	ended, end := context.WithCancel(t.Context())
	end()
	require.Error(t, askForLoans(ended, cluster))
	require.NoError(t, askForLoans(t.Context(), cluster))

	// A dial of a name with two addresses reports the first one's refusal, though it was cancelled at the second.
	dial := dialer{ctx: ended, refused: cluster.refused}
	require.ErrorIs(t, dial.failed(cluster.addresses()[0], syscall.ECONNREFUSED), syscall.ECONNREFUSED)
	require.NoError(t, askForLoans(t.Context(), cluster))
}
