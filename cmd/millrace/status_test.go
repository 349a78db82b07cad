package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func TestStatusRaisesAndClearsTheAlarmWithNoForwarder(t *testing.T) {
	onBoth(t, "forwarder: {alarm_age: 1h}", func(t *testing.T, s site) {
		idle := decode[map[string]json.RawMessage](t, s.must("status", "--json"))
		require.Subset(t, decode[map[string]any](t, string(idle["outbox"])), map[string]any{"pending": 0.0, "oldest_age_seconds": 0.0, "alarm": false})
		require.Subset(t, decode[map[string]any](t, string(idle["inbox"])), map[string]any{"parked": 0.0})

		s.exec("INSERT INTO millrace_outbox (topic, type) VALUES ('loans', 'New')")
		require.Contains(t, s.must("status"), "1 pending")
		s.exec("INSERT INTO millrace_outbox (topic, type, created_at) VALUES ('loans', 'Old', '2020-01-01T00:00:00Z')")
		result := s.run("status", "--json")
		require.Equal(t, exitAlarm, result.code)
		status := decode[admin.Status](t, result.stdout)
		require.True(t, status.Outbox.Alarm)
		require.EqualValues(t, 2, status.Outbox.Pending)
		require.Greater(t, status.Outbox.OldestAgeSeconds, 1e8)

		s.exec("UPDATE millrace_outbox SET sent_at = created_at WHERE type = 'Old'")
		require.NotContains(t, s.must("status"), "ALARM")
	})
}
