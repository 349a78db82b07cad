package conformance_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// restartableKafka starts an Apache Kafka, and returns the command that the suite's TestReconnect runs. That
// command only asks this process for a restart, so it can reach no other broker.
func restartableKafka(t *testing.T) (brokers, command []string) {
	t.Helper()
	cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	var restarting sync.Mutex // the suite asks again without waiting
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		restarting.Lock()
		defer restarting.Unlock()
		if err := errors.Join(cluster.Stop(r.Context(), 0), cluster.Start(r.Context(), 0)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	return cluster.Addrs(), []string{"curl", "--silent", "--show-error", "--fail-with-body", "--noproxy", "127.0.0.1", "--request", "POST", server.URL}
}
