package database_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	statusstore "github.com/millrace/millrace/internal/store/status"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// These tests write rows as a database whose clock was a day fast would have left them.

const (
	clockJump   = 24 * time.Hour
	broughtBack = "were brought back"
)

// jumped is the SQL for a column's time, a day later.
func jumped(r *rig.Rig, column string) string {
	if r.IsPostgres() {
		return column + " + interval '24 hours'"
	}
	return "strftime('%Y-%m-%dT%H:%M:%fZ', " + column + ", '+24 hours')"
}

func enqueueValue(r *rig.Rig, job *millrace.Job[string], value string, opts ...millrace.EnqueueOption) (row string) {
	r.T.Helper()
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		_, err := job.Enqueue(ctx, tx, value, opts...)
		return err
	}))
	return fmt.Sprintf(`args = '%q'`, value)
}

func TestAScheduleTicksAgainAfterTheClockWasAhead(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		ahead := rig.TimeIn(clockJump)
		r.Exec("INSERT INTO millrace_schedules (name, spec, next_at, last_tick_at, backed_until) VALUES ('sync', '@every 1s', " +
			rig.TimeIn(clockJump+time.Second) + ", " + ahead + ", " + ahead + ")")
		r.Exec("INSERT INTO millrace_runs (id, kind, unique_key, headers, args, created_at, due_at) VALUES ('early', 'schedule:sync', 'tick', '{}', $1, "+
			ahead+", "+ahead+")", `"`+ahead[1:len(ahead)-1]+`"`)
		ticks := r.Ticking("@every 1s")
		r.Start()
		require.WithinDuration(t, time.Now().Add(clockJump), rig.Receive(t, ticks), time.Hour)
		require.WithinDuration(t, time.Now(), rig.Receive(t, ticks), time.Hour)
		r.AwaitLog("a schedule's next tick lay too far ahead")
	}, rig.RunsOnly)
}

func TestAWithdrawnSpecThatWasBackedWhileTheClockWasAheadGivesWay(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		r.Ticking("@yearly")
		r.Start()
		r.AwaitCount(1, "millrace_schedules")
		r.Exec("UPDATE millrace_schedules SET spec = 'withdrawn', backed_until = " + rig.TimeIn(clockJump))
		r.AwaitCount(1, "millrace_schedules WHERE spec = 'TZ=UTC @yearly'")
	}, rig.RunsOnly, rig.ShortRunLeases)
}

func TestRunsAreWorkedAfterTheClockWasAheadButNoneBeforeItsTime(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := r.RecordingJob("record", millrace.JobBackoff(millrace.Backoff{Min: time.Millisecond, Max: time.Second}))
		patient := r.RecordingJob("patient", millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: 2 * clockJump}))
		stranger := r.Replica().RecordingJob("of another build")
		set := func(change, row string) { r.Exec("UPDATE millrace_runs SET " + change + " WHERE " + row) }
		failed := "failures = 1, last_error = 'no', due_at = "
		enqueuedInJump := "created_at = " + jumped(r, "created_at")

		set(enqueuedInJump+", due_at = "+jumped(r, "due_at"), enqueueValue(r, job, "enqueued"))
		set(failed+rig.TimeIn(clockJump), enqueueValue(r, job, "backed off"))
		set("lease_token = 1, locked_until = "+rig.TimeIn(clockJump), enqueueValue(r, job, "leased"))

		enqueueValue(r, job, "tomorrow", millrace.StartAfter(clockJump))
		set(enqueuedInJump, enqueueValue(r, job, "next week", millrace.StartAt(time.Now().Add(7*clockJump))))
		set(failed+rig.TimeIn(clockJump), enqueueValue(r, patient, "long backoff"))
		set(failed+rig.TimeIn(clockJump), enqueueValue(r, stranger, "unknown backoff"))
		set(failed+rig.TimeIn(10*time.Minute), enqueueValue(r, job, "backed off by a peer"))
		set("lease_token = 1, locked_until = "+rig.TimeIn(10*time.Minute), enqueueValue(r, job, "leased by a peer"))
		const kept = `SELECT args || CAST(due_at AS text) || coalesce(CAST(locked_until AS text), '') FROM millrace_runs WHERE seq > 3 ORDER BY seq`
		before := r.Column(kept)

		r.Start()
		r.AwaitRuns(3, "outcome = 'succeeded'")
		require.ElementsMatch(t, []string{"enqueued", "backed off", "leased"}, r.Effects("a"))
		require.Equal(t, before, r.Column(kept))
		r.AwaitLog(broughtBack)
		r.AwaitLog("may start late")
	}, rig.RunsOnly, rig.ShortRunLeases)
}

func TestEventsAreSentAfterTheClockWasAheadAndKeepTheirDates(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(rig.Event("leased", "1"), rig.Event("leased", "2"), rig.Event("failed", "1"), rig.Event("a peer's", "1"))
		r.Exec("UPDATE millrace_outbox SET created_at = '2100-01-01T00:00:00.000Z'")
		r.Exec("UPDATE millrace_outbox SET locked_by = 1, locked_until = " + rig.TimeIn(clockJump) + " WHERE aggregate_key = 'leased' AND position = 1")
		r.Exec("UPDATE millrace_outbox SET attempts = 1, next_attempt_at = " + rig.TimeIn(clockJump) + " WHERE aggregate_key = 'failed'")
		r.Exec("UPDATE millrace_outbox SET locked_by = 1, locked_until = " + rig.TimeIn(10*time.Minute) + " WHERE aggregate_key LIKE 'a peer%'")
		r.Start()
		r.AwaitCount(1, rig.PendingRows)
		records := kafkatest.Records(t, r.Config.Kafka.Brokers, rig.Loans)
		require.Equal(t, map[string][]string{"leased": {"1", "2"}, "failed": {"1"}}, rig.ValuesByKey(records))
		require.Equal(t, "2100-01-01T00:00:00Z", records[0].Headers["ce_time"])
		require.Equal(t, 1, r.Count(rig.PendingRows+" AND locked_until > "+rig.TimeIn(time.Minute)))
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = 2 * time.Second })
}

func TestAParkedEventIsRetriedAfterTheClockWasAheadUnlessItIsHeldForEver(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("a1", "b1")
		r.HandleLoans(h.Handle)
		r.Publish(append(rig.Named("a", "a1"), rig.Named("b", "b1")...)...)
		stop := r.Start()
		r.AwaitCount(2, rig.ParkedHead)
		stop()
		r.Exec("UPDATE millrace_parked SET tried_at = " + rig.TimeIn(clockJump) + " WHERE event_id = 'a1'")
		r.Exec("UPDATE millrace_parked SET tried_at = '2999-01-01T00:00:00.000Z' WHERE event_id = 'b1'")
		h.Set("a1", nil)
		r.Start()
		r.AwaitCount(1, "effects")
		require.Equal(t, 1, r.Count(rig.ParkedHead+" AND tried_at = '2999-01-01T00:00:00.000Z'"))
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = 100 * time.Millisecond })
}

func TestAPendingEventThatIsDatedAheadCannotHideFromTheAgeAlarm(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		operator := r.Operator()
		age := func() time.Duration {
			alarms, err := statusstore.ReadAlarms(t.Context(), operator.Store)
			require.NoError(t, err)
			return alarms.OldestPending
		}
		require.Zero(t, age())
		r.Publish(rig.Named("a", "ahead", "young")...)
		r.Exec("UPDATE millrace_outbox SET created_at = " + rig.TimeIn(30*time.Second) + " WHERE id = 'ahead'")
		require.Less(t, age(), time.Hour, "a small step of the clock is no alarm")
		r.Exec("UPDATE millrace_outbox SET created_at = " + rig.TimeIn(time.Hour) + " WHERE id = 'ahead'")
		require.Equal(t, 24*time.Hour, age())
		r.Exec("UPDATE millrace_outbox SET created_at = " + rig.PastTimestamp + " WHERE id = 'young'")
		require.Greater(t, age(), 365*24*time.Hour)
		r.Exec("UPDATE millrace_outbox SET sent_at = " + rig.PastTimestamp)
		require.Zero(t, age())
	})
}
