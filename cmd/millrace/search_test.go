package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
)

func (s site) search(args ...string) (found admin.Found) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.must(append([]string{"search", "--json"}, args...)...)), &found))
	return found
}

func (s site) publishTwoFor(key string) {
	s.exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('old', 'loans', $1, 'T'), ('new', 'cards', $1, 'T')", key)
}

func TestSearchSaysWhereItWasCut(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publishTwoFor("ann")
		require.True(t, s.search("ann", "--limit", "2").Complete)
		cut := s.search("ann", "--limit", "1")
		require.False(t, cut.Complete)
		require.True(t, cut.Outbox.More)
		require.Len(t, cut.Outbox.Rows, 1)
		require.Equal(t, "new", cut.Outbox.Rows[0].ID)
		require.Regexp(t, `(?s)^Outbox: cut at the newest 1 row.*\nnew .*Applied: nothing found.*arguments are not searched`, s.must("search", "ann", "--limit", "1"))
		require.Equal(t, exitUsage, s.run("search", "").code)
		require.Equal(t, exitUsage, s.run("search", "ann", "--limit", "0").code)
	})
}

func TestSearchShowsTheRestAndFailsIfAPartCannotBeSearched(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publishTwoFor("ann")
		s.exec("DROP TABLE millrace_runs")
		result := s.run("search", "ann")
		require.Equal(t, exitFailed, result.code)
		require.Regexp(t, `(?s)Outbox: 2 rows.*Runs: could not be searched: .*millrace_runs`, result.stdout)
		require.Contains(t, s.run("search", "ann", "--json").stdout, `"complete":false`)
	})
}

func TestSearchTakesAKeyAsListsPrintIt(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.exec("INSERT INTO millrace_parked (event_hash, aggregate_hash, consumer, topic, event_id, raw_id, aggregate_key, headers, "+
			"is_head, attempts, parked_at) VALUES ($1, $1, 'risk', 'loans', 'e', $1, $2, $3, true, 1, '2026-01-01T00:00:00.000Z')",
			[]byte("e"), []byte("caf\xe9\x00\\q"), []byte("[]"))
		found := s.search("e").Parked.Rows
		require.Len(t, found, 1)
		require.Equal(t, `caf\xe9\x00\q`, found[0].Key)
		require.Equal(t, found, s.search(found[0].Key).Parked.Rows)

		s.publishTwoFor(`a\tb`)
		require.Len(t, s.search(`a\tb`).Outbox.Rows, 2, "a backslash may also be meant")
	})
}

func TestSearchAsksForIndexesOnlyWhileALargeOutboxLacksThem(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publishTwoFor("ann")
		s.must("index", "--drop")
		require.Empty(t, s.search("ann").Outbox.Note)
		s.exec("UPDATE millrace_outbox SET seq = 1000000 WHERE id = 'new'")
		require.Contains(t, s.search("ann").Outbox.Note, "millrace index")
		s.must("index")
		s.must("index")
		require.Empty(t, s.search("ann").Outbox.Note)
	})
}
