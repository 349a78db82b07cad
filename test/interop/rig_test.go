// Package interop_test tries Millrace against what other teams bring: a secured Apache Kafka, and Java.
package interop_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	patience = 2 * time.Minute
	glance   = 20 * time.Millisecond
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// settingsFile takes the keys of the kafka section, separated by commas.
func settingsFile(t *testing.T, databaseURL, kafka string) string {
	t.Helper()
	return writeFile(t, "service.yaml", fmt.Sprintf("service: lending\ndatabase: {url: %q}\nkafka: {%s}\n", databaseURL, kafka))
}

// service forwards and consumes one topic.
type service struct {
	*rig.Rig
	file, topic string
	handled     chan millrace.Event
}

func startService(t *testing.T, topic, kafka string, opts ...millrace.Option) *service {
	t.Helper()
	s := &service{topic: topic, file: settingsFile(t, dbtest.SQLite(t), kafka), handled: make(chan millrace.Event, 100)}
	if s.Rig = rig.Load(t, s.file); len(opts) > 0 {
		s.Rig = s.Replica(opts...)
	}
	require.NoError(t, s.Migrate(t.Context()))
	require.NoError(t, s.Handle("ledger", topic, func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		s.handled <- e
		return nil
	}))
	s.Start()
	return s
}

func (s *service) publish(key, payload string) {
	s.T.Helper()
	s.Publish(millrace.Event{Topic: s.topic, Key: key, Type: "LoanOpened", Payload: []byte(payload)})
}

func (s *service) requireHandled(payload string) {
	s.T.Helper()
	require.Equal(s.T, payload, string(rig.Receive(s.T, s.handled).Payload))
}

func (s *service) attempts() (n int) {
	s.T.Helper()
	require.NoError(s.T, s.DB().QueryRow("SELECT sum(attempts) FROM millrace_outbox").Scan(&n))
	return n
}
