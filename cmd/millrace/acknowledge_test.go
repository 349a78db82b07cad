package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
)

func TestWarningsFailOnlyAStrictStatusAndStayUntilAcknowledgedOrExpired(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		require.Contains(t, s.must("status", "--strict", "--json"), `"warnings":[]`)
		s.exec(`INSERT INTO millrace_warnings VALUES
			('records_dropped', 'ledger', 'loans', '', '', 50, '', '2020-01-01T00:00:00.000Z', NULL),
			('topic_replaced', 'ledger', 'audit', '', '', 0, '', '2020-01-01T00:00:00.000Z', NULL),
			('shared_group', 'ledger', 'loans', 'shipping', '', 0, '', '2020-01-01T00:00:00.000Z', '2999-01-01T00:00:00.000Z')`)

		require.Regexp(t, "WARNING +Kafka dropped 50 .*outbox replay", s.must("status"))
		require.Equal(t, exitAlarm, s.run("status", "--strict").code)
		require.Regexp(t, `warning +shared_group.*lending and shipping`, s.must("doctor"))

		cleared := decode[[]admin.Warning](t, s.must("acknowledge", "--topic", "loans", "--json"))
		require.Len(t, cleared, 1)
		require.EqualValues(t, 50, cleared[0].Records)
		require.Contains(t, s.must("acknowledge", "--consumer", "other"), "nothing to acknowledge")
		require.Contains(t, s.must("acknowledge"), "topic audit")
		require.Len(t, decode[admin.Status](t, s.must("status", "--json")).Warnings, 1)

		s.exec("UPDATE millrace_warnings SET expires_at = seen_at")
		require.NotContains(t, s.must("status", "--strict"), "WARNING")
	})
}
