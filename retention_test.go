package millrace_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

const (
	pastRetention = "'2001-01-01T00:00:00.000Z'"
	// thousands counts to more than two batches of retention.
	thousands = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) "
)

func TestInstancesDeleteOldSentRowsAndNoOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.exec(thousands + "INSERT INTO millrace_outbox (topic, type, sent_at) SELECT 'old', 'T', " + pastRetention + " FROM n")
		r.publish(named("a", "skipped", "recent")...)
		r.publish(millrace.Event{ID: "pending", Topic: "missing", Type: "T"})
		r.exec("UPDATE millrace_outbox SET created_at = " + pastRetention)
		r.exec("UPDATE millrace_outbox SET skipped_at = " + pastRetention + " WHERE id = 'skipped'")
		stop := r.start()
		r.awaitCount(1, pendingRows)
		stop()
		r.exec(thousands + "INSERT INTO millrace_outbox (topic, type, sent_at) SELECT 'old', 'T', '2002-01-01T00:00:00.000Z' FROM n")
		for range 3 {
			r.replica().start()
		}
		r.awaitCount(0, "millrace_outbox WHERE topic = 'old'")
		require.Equal(t, []string{"pending", "recent", "skipped"}, r.column("SELECT id FROM millrace_outbox ORDER BY id"))
		require.NotContains(t, r.logs.String(), "cannot delete")
	})
}

func TestInstancesForgetOldInboxRowsButNotThoseOfParkedEvents(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("parked", "skipped")
		inbox := r.Inbox("ledger", loans, millrace.HandlerAttempts(1))(asWatermillHandler(h.handle))
		for _, e := range append(named("a", "old", "recent", "parked", "queued"), named("b", "skipped")...) {
			require.NoError(t, deliverTo(t.Context(), inbox, e.Key, e.ID))
		}
		r.skipParked("skipped")
		r.exec("UPDATE millrace_parked SET parked_at = " + pastRetention)
		r.exec("UPDATE millrace_inbox SET received_at = " + pastRetention + " WHERE event_id NOT IN ('recent', 'skipped')")
		hash := map[bool]string{true: "int4send(i)", false: "CAST(i AS BLOB)"}[r.postgres()]
		r.exec(thousands + "INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at) SELECT " + hash + ", 'ledger', 'loans', 'old', '2002-01-01T00:00:00.000Z' FROM n")
		for range 3 {
			instance := r.replica()
			instance.Inbox("ledger", loans)(asWatermillHandler(h.handle))
		}
		r.awaitCount(0, "millrace_inbox WHERE event_id = 'old'")
		require.Equal(t, []string{"parked", "queued", "recent", "skipped"}, r.column("SELECT event_id FROM millrace_inbox ORDER BY event_id"))
		require.Equal(t, 3, r.count("millrace_parked"))
		require.NotContains(t, r.logs.String(), "cannot delete")

		h.set("parked", nil)
		r.retryParked()
		r.awaitCount(0, parkedRows)
		require.Equal(t, 4, r.count("millrace_inbox WHERE received_at > "+pastRetention), "retention counts from the effect")
	}, retriedByHand)
}

func TestPositionsGoOnRisingAfterRetentionHasEmptiedAnAggregate(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.start()
		r.publish(event("a", "1"))
		r.awaitCount(0, "millrace_outbox")
		r.publish(event("a", "2"))
		require.Equal(t, "2", r.drained()[1].Headers["ce_millraceposition"])
	}, func(cfg *millrace.Config) { cfg.Forwarder.Retention = time.Millisecond })
}
