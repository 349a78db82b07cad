// Package interop_test tries Millrace against what other teams bring: a secured Apache Kafka, and Java.
package interop_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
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
	*millrace.Client
	t           *testing.T
	file, topic string
	handled     chan millrace.Event
	log         logLines
}

func startService(t *testing.T, topic, kafka string) *service {
	t.Helper()
	s := &service{t: t, topic: topic, file: settingsFile(t, dbtest.SQLite(t), kafka), handled: make(chan millrace.Event, 100)}
	cfg, err := millrace.LoadConfig(s.file)
	require.NoError(t, err)
	s.Client, err = millrace.Open(t.Context(), cfg, millrace.WithLogger(slog.New(slog.NewTextHandler(&s.log, nil))))
	require.NoError(t, err)
	require.NoError(t, s.Migrate(t.Context()))
	require.NoError(t, s.Handle("ledger", topic, func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		s.handled <- e
		return nil
	}))
	stopped := make(chan error, 1)
	go func() { stopped <- s.Run(t.Context()) }()
	t.Cleanup(func() {
		require.NoError(t, <-stopped)
		require.NoError(t, s.Close())
		if t.Failed() {
			t.Log(strings.Join(s.log.all(), ""))
		}
	})
	return s
}

func (s *service) publish(key, payload string) {
	s.t.Helper()
	require.NoError(s.t, s.Command(s.t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, millrace.Event{Topic: s.topic, Key: key, Type: "LoanOpened", Payload: []byte(payload)})
	}))
}

func (s *service) requireHandled(payload string) {
	s.t.Helper()
	select {
	case e := <-s.handled:
		require.Equal(s.t, payload, string(e.Payload))
	case <-time.After(patience):
		s.t.Fatal("no event was handled")
	}
}

// awaitLog returns the first line that holds text.
func (s *service) awaitLog(text string) (line string) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		lines := s.log.all()
		i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, text) })
		if i >= 0 {
			line = lines[i]
		}
		return i >= 0
	}, patience, glance, "nothing logged %q", text)
	return line
}

func (s *service) attempts() (n int) {
	s.t.Helper()
	require.NoError(s.t, s.DB().QueryRow("SELECT sum(attempts) FROM millrace_outbox").Scan(&n))
	return n
}

type logLines struct {
	mu    sync.Mutex
	lines []string
}

func (l *logLines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

func (l *logLines) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}
