package database_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	pastRetention = "'2001-01-01T00:00:00.000Z'"
	// thousands counts to more than two batches of retention.
	thousands = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) "
)

func TestInstancesDeleteOldSentRowsAndNoOthers(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec(thousands + "INSERT INTO millrace_outbox (topic, type, sent_at) SELECT 'old', 'T', " + pastRetention + " FROM n")
		r.Publish(rig.Named("a", "skipped", "recent")...)
		r.Publish(millrace.Event{ID: "pending", Topic: "missing", Type: "T"})
		r.Exec("UPDATE millrace_outbox SET created_at = " + pastRetention)
		r.Exec("UPDATE millrace_outbox SET skipped_at = " + pastRetention + " WHERE id = 'skipped'")
		stop := r.Start()
		r.AwaitCount(1, rig.PendingRows)
		stop()
		r.Exec(thousands + "INSERT INTO millrace_outbox (topic, type, sent_at) SELECT 'old', 'T', '2002-01-01T00:00:00.000Z' FROM n")
		for range 3 {
			r.Replica().Start()
		}
		r.AwaitCount(0, "millrace_outbox WHERE topic = 'old'")
		require.Equal(t, []string{"pending", "recent", "skipped"}, r.Column("SELECT id FROM millrace_outbox ORDER BY id"))
		require.NotContains(t, r.Logs.String(), "cannot delete")
	})
}

func TestInstancesForgetOldInboxRowsButNotThoseOfParkedEvents(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("parked", "skipped")
		inbox := r.FeedLoans(h.Handle, millrace.HandlerAttempts(1))
		for _, e := range append(rig.Named("a", "old", "recent", "parked", "queued"), rig.Named("b", "skipped")...) {
			require.NoError(t, inbox.Deliver(t.Context(), e.Key, e.ID))
		}
		r.SkipParked("skipped")
		r.Exec("UPDATE millrace_parked SET parked_at = " + pastRetention)
		r.Exec("UPDATE millrace_inbox SET received_at = " + pastRetention + " WHERE event_id NOT IN ('recent', 'skipped')")
		hash := map[bool]string{true: "int4send(i)", false: "CAST(i AS BLOB)"}[r.IsPostgres()]
		r.Exec(thousands + "INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) SELECT " + hash + ", 'ledger', 'loans', 'old', '2002-01-01T00:00:00.000Z', false FROM n")
		for range 3 {
			instance := r.Replica()
			instance.FeedLoans(h.Handle)
		}
		r.AwaitCount(0, "millrace_inbox WHERE event_id = 'old'")
		require.Equal(t, []string{"parked", "queued", "recent", "skipped"}, r.Column("SELECT event_id FROM millrace_inbox ORDER BY event_id"))
		require.Equal(t, 3, r.Count("millrace_parked"))
		require.NotContains(t, r.Logs.String(), "cannot delete")

		h.Set("parked", nil)
		r.RetryParked()
		r.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, 4, r.Count("millrace_inbox WHERE received_at > "+pastRetention), "retention counts from the effect")
	}, rig.RetriedByHand)
}

func TestPositionsGoOnRisingAfterRetentionHasEmptiedAnAggregate(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Start()
		r.Publish(rig.Event("a", "1"))
		r.AwaitCount(0, "millrace_outbox")
		r.Publish(rig.Event("a", "2"))
		require.Equal(t, "2", r.Drained()[1].Headers["ce_millraceposition"])
	}, func(cfg *millrace.Config) { cfg.Forwarder.Retention = time.Millisecond })
}
