package main

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// delay stores an event whose times are so far from now.
func delay(r *rig.Rig, id, topic, key string, created, due time.Duration) {
	at := func(d time.Duration) string {
		return time.Now().Add(d).Truncate(time.Second).UTC().Format("2006-01-02T15:04:05.000Z")
	}
	r.Exec("INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, payload, created_at, due_at) "+
		`VALUES ($1, $2, $3, 'Expired', '{"tenant": "north"}', $4, $5, $6)`, id, topic, key, []byte("for "+key), at(created), at(due))
}

func answerOf[T any](s site, args ...string) (answer T) {
	s.t.Helper()
	result := s.run(append(args, "--json")...)
	require.NoError(s.t, json.Unmarshal([]byte(result.stdout), &answer), result.stderr)
	return answer
}

func (s site) delayedIDs(filters ...string) (ids []string) {
	s.t.Helper()
	for after := ""; ; {
		page := answerOf[[]admin.DelayedEvent](s, append([]string{"delayed", "list", "--limit", "1", "--after", after}, filters...)...)
		if len(page) == 0 {
			return ids
		}
		require.NotContains(s.t, ids, page[0].ID)
		ids, after = append(ids, page[0].ID), page[0].Cursor
	}
}

func TestDelayedEventsArePagedInDueOrderShownAndFound(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		require.Equal(t, "Nothing matches.\n", s.must("delayed", "list"))
		r := s.client()
		delay(r, "last", "orders", "ann", 0, 2*time.Hour)
		delay(r, "first", "orders", "bob", 0, time.Hour)
		delay(r, "tied", "cards", "ann", 0, time.Hour)
		r.Exec("UPDATE millrace_delayed SET due_at = (SELECT min(due_at) FROM millrace_delayed) WHERE id = 'tied'")

		require.Equal(t, []string{"first", "tied", "last"}, s.delayedIDs())
		require.Equal(t, []string{"first", "last"}, s.delayedIDs("--topic", "orders"))
		require.Equal(t, []string{"tied", "last"}, s.delayedIDs("--key", "ann"))
		require.Regexp(t, `(?s)Due .*tenant: north.*for bob`, s.must("delayed", "show", "first"))
		require.Regexp(t, `(?s)Delayed: 2 rows.*tied.*last`, s.must("search", "ann"))
		require.Len(t, s.search("first").Delayed.Rows, 1)
		require.False(t, s.search("ann", "--limit", "1").Complete)
	})
}

func TestCancellingADelayedEventTouchesOnlyTheRowNamed(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		r := s.client()
		delay(r, "twin", "orders", "ann", 0, time.Hour)
		delay(r, "twin", "orders", "bob", 0, time.Hour)
		delay(r, "other", "orders", "eve", 0, time.Hour)

		require.Contains(t, s.run("delayed", "cancel", "twin").stderr, "names 2 events")
		require.Contains(t, s.run("delayed", "cancel", "other", "gone").stderr, `no delayed event has the id "gone"`)
		require.Equal(t, exitFailed, s.run("delayed", "cancel", "twin", "--seq", "3").code)
		require.Equal(t, exitFailed, s.run("delayed", "cancel", "other", "--topic", "cards").code)
		require.Contains(t, s.must("delayed", "cancel", "twin", "--seq", "2"), "Cancelled 1 delayed event")
		require.Equal(t, []string{"ann", "eve"}, r.Column("SELECT aggregate_key FROM millrace_delayed ORDER BY seq"))
	})
}

func TestACancelThatLosesTheRaceSaysSoAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, dbtest.Postgres(t), "")
	s.must("migrate")
	r := s.client()
	delay(r, "moving", "orders", "ann", 0, 0)
	delay(r, "waiting", "orders", "bob", 0, time.Hour)
	mover, err := r.DB().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	var pid int
	require.NoError(t, mover.QueryRowContext(t.Context(), "DELETE FROM millrace_delayed WHERE id = 'moving' RETURNING pg_backend_pid()").Scan(&pid))

	cancelled := make(chan outcome, 1)
	go func() { cancelled <- s.run("delayed", "cancel", "moving", "waiting") }()
	require.Eventually(t, func() (waits bool) {
		const query = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid)))"
		return r.DB().QueryRowContext(t.Context(), query, pid).Scan(&waits) == nil && waits
	}, time.Minute, 10*time.Millisecond)
	require.NoError(t, mover.Commit())

	result := <-cancelled
	require.Equal(t, exitFailed, result.code)
	require.Contains(t, result.stderr, "too late: an event has just fallen due")
	require.Equal(t, []string{"waiting"}, s.delayedIDs())
}

func TestEraseRefusesWhileADelayedEventOfTheKeyWaits(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		delay(s.client(), "hers", "orders", "ann", 0, time.Hour)

		require.Contains(t, s.run("erase", "--key", "ann").stderr, "nothing was erased: the key has delayed events (1)")
		s.must("erase", "--key", "bob")
		s.must("erase", "--key", "ann", "--topic", "cards")
		s.must("delayed", "cancel", "hers")
		s.must("erase", "--key", "ann")
	})
}

func TestADelayedEventRaisesTheAlarmOnlyOnceItIsOverdue(t *testing.T) {
	onBoth(t, "forwarder:\n  alarm_age: 10m\n", func(t *testing.T, s site) {
		r := s.client()
		delay(r, "old but not due", "orders", "ann", -24*time.Hour, time.Hour)
		status := answerOf[admin.Status](s, "status")
		require.Equal(t, admin.DelayedStatus{Waiting: 1}, status.Delayed)
		require.Zero(t, status.Outbox)

		delay(r, "just published for the past", "orders", "bob", 0, -time.Hour)
		require.Contains(t, s.must("status"), "2 waiting")

		delay(r, "overdue", "orders", "eve", -24*time.Hour, -2*time.Hour)
		status = answerOf[admin.Status](s, "status")
		require.InDelta(t, 7200, status.Delayed.OverdueSeconds, 600)
		require.Equal(t, admin.OutboxStatus{OldestAgeSeconds: status.Delayed.OverdueSeconds, Alarm: true}, status.Outbox)
		result := s.run("status")
		require.Equal(t, exitAlarm, result.code)
		require.Contains(t, result.stdout, "`millrace delayed list`")
	})
}
