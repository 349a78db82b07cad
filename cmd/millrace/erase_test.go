package main

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	erasestore "github.com/millrace/millrace/internal/store/erase"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// erase returns the rows erased, by table, and those left under "left".
func (s site) erase(args ...string) map[string]int64 {
	s.t.Helper()
	var done admin.EraseReport
	require.NoError(s.t, json.Unmarshal([]byte(s.must(append([]string{"erase", "--json"}, args...)...)), &done))
	counts := map[string]int64{}
	for _, table := range done.Tables {
		if table.Erased > 0 {
			counts[table.Table] = table.Erased
		}
		if table.Left > 0 {
			counts["left"] += table.Left
		}
	}
	return counts
}

func skippedParked(r *rig.Rig, id, key, at string) {
	r.Exec("INSERT INTO millrace_parked (event_hash, aggregate_hash, consumer, topic, event_id, raw_id, aggregate_key, headers, is_head, attempts, "+
		"parked_at, skipped_at) VALUES ($1, $1, 'risk', 'loans', $2, $1, $3, $4, false, 1, "+rig.PastTimestamp+", "+at+")", []byte(id), id, []byte(key), []byte("[]"))
}

func TestEraseRemovesOnlyTheKeysRowsAndNeverPrintsTheKey(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		const key, then = "ann@example.com", rig.PastTimestamp
		r := s.client()
		s.publishTwoFor(key)
		skippedParked(r, "hers", key, then)
		skippedParked(r, "his", "bob", then)
		r.Exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('his', 'loans', 'bob', 'T')")
		r.Exec("INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, headers, args) VALUES "+
			"('hers', 'a', $1, "+then+", "+then+", '{}', '1'), ('failed', 'c', $1, "+then+", "+then+", '{}', '1'), "+
			"('due', 'b', $1, "+then+", "+then+", '{}', '1'), ('his', 'a', 'bob', "+then+", "+then+", '{}', '1')", key)
		r.Exec("UPDATE millrace_runs SET outcome = CASE kind WHEN 'a' THEN 'succeeded' ELSE 'failed' END, finished_at = due_at WHERE id <> 'due'")

		for _, args := range [][]string{{"erase", "--key", key}, {"erase", "--key", key, "--dry-run"}} {
			refused := s.run(args...)
			require.Equal(t, exitFailed, refused.code)
			require.Contains(t, refused.stderr, "nothing was erased: the key has pending events (2)")
			require.NotContains(t, refused.stdout+refused.stderr, key)
		}
		s.must("outbox", "skip", "new")
		r.Exec("UPDATE millrace_outbox SET sent_at = created_at WHERE id IN ('old', 'his')")

		dry := s.run("erase", "--key", key, "--dry-run")
		require.Regexp(t, `(?s)millrace_outbox +2 .*millrace_requests .*start again.*Kafka, backups.*dry run`, dry.stdout)
		require.NotContains(t, dry.stdout+dry.stderr, key)
		require.Equal(t, map[string]int64{"millrace_aggregates": 1, "millrace_outbox": 1, "left": 3}, s.erase("--key", key, "--topic", "cards"))
		require.Equal(t, map[string]int64{"millrace_aggregates": 1, "millrace_outbox": 1, "millrace_parked": 1, "millrace_runs": 1, "left": 2}, s.erase("--key", key))
		require.Equal(t, []string{"his"}, r.Column("SELECT id FROM millrace_outbox"))
		require.Equal(t, []string{"his"}, r.Column("SELECT event_id FROM millrace_parked"))
		require.Equal(t, []string{"bob"}, r.Column("SELECT aggregate_key FROM millrace_aggregates"))
		require.Equal(t, []string{"due", "failed", "his"}, r.Column("SELECT id FROM millrace_runs ORDER BY id"))

		require.Contains(t, s.must("erase", "--key", "nobody"), "No row has this key")
		for _, args := range [][]string{{"erase"}, {"erase", "--key", ""}, {"erase", "--key", "bob", "--topic", ""}} {
			require.Equal(t, exitUsage, s.run(args...).code, args)
		}
	})
}

func TestEraseTakesAKeyAsListsPrintItButNeverErasesTwo(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		r := s.client()
		skippedParked(r, "bytes", "caf\xe9\x00", rig.PastTimestamp)
		skippedParked(r, "backslashes", `caf\xe9\x00`, rig.PastTimestamp)
		require.Contains(t, s.must("erase", "--key", `caf\xe9\x00`), "Another key")
		require.Equal(t, []string{"bytes"}, r.Column("SELECT event_id FROM millrace_parked"))
		require.Equal(t, map[string]int64{"millrace_parked": 1}, s.erase("--key", `caf\xe9\x00`))
	})
}

func TestAnErasedKeyStartsAgainInOrderAndItsRepeatsStayRepeats(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.HandleLoans(rig.FailingOn("bad").Handle)
		r.Start()
		r.Publish(rig.Named("ann", "a", "b", "bad")...)
		r.AwaitCount(1, rig.ParkedHead)
		r.Drained()
		_, err := r.Operator().Erase(t.Context(), erasestore.Erasure{Key: "ann"})
		require.ErrorContains(t, err, "parked events (1)")
		r.SkipParked("bad")
		_, err = r.Operator().Erase(t.Context(), erasestore.Erasure{Key: "ann"})
		require.NoError(t, err)
		require.Zero(t, r.Count("millrace_inbox WHERE key_hash IS NOT NULL"))

		later := rig.Numbers(1, 70) // past the position at which the counter lags
		r.Publish(rig.Named("ann", append([]string{"a", "bad"}, later...)...)...)
		rig.AwaitEqual(t, append([]string{"a", "b"}, later...), func() []string { return r.Effects("ann") })
		require.Equal(t, rig.Numbers(1, 72), r.Column("SELECT position FROM millrace_outbox ORDER BY seq"))
		require.Zero(t, r.Count("millrace_parked"))
	}, rig.RetriedByHand)
}

func TestSkippedRowsAreDeletedPastTheirRetention(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		for id, at := range map[string]string{"old": rig.PastTimestamp, "young": rig.TimeIn(-time.Minute)} {
			r.Exec("INSERT INTO millrace_outbox (id, topic, type, skipped_at) VALUES ($1, 'loans', 'T', "+at+")", id)
			skippedParked(r, id, "ann", at)
		}
		skippedParked(r, "queued", "bob", "NULL")
		r.HandleLoans(rig.Apply)
		r.Start()
		rig.AwaitEqual(t, []string{"young"}, func() []string { return r.Column("SELECT id FROM millrace_outbox") })
		rig.AwaitEqual(t, []string{"queued", "young"}, func() []string { return r.Column("SELECT event_id FROM millrace_parked ORDER BY 1") })
	}, func(cfg *millrace.Config) {
		cfg.Forwarder.Retention, cfg.Forwarder.SkippedRetention, cfg.Inbox.SkippedRetention = time.Hour, time.Hour, time.Hour
	})
}

func TestSkippedRowsStayByDefault(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("INSERT INTO millrace_outbox (topic, type, skipped_at) VALUES ('loans', 'T', " + rig.PastTimestamp + ")")
		skippedParked(r, "old", "ann", rig.PastTimestamp)
		r.HandleLoans(rig.Apply)
		r.Start()
		r.Publish(rig.Event("bob", "1"))
		rig.AwaitEqual(t, []string{"1"}, func() []string { return r.Effects("bob") })
		require.Equal(t, 1, r.Count("millrace_outbox WHERE skipped_at IS NOT NULL"))
		require.Equal(t, 1, r.Count("millrace_parked"))
	})
}

func TestSkippedRowsMayNotBeKeptForLessThanSentOnes(t *testing.T) {
	t.Parallel()
	result := newSite(t, dbtest.SQLite(t), "forwarder: {skipped_retention: 1h}\n").run("config")
	require.Contains(t, result.stderr, "at least forwarder.retention")
}
