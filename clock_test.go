package millrace_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// These tests write rows as a database whose clock was a day fast would have left them.

const (
	clockJump   = 24 * time.Hour
	broughtBack = "were brought back"
)

// timeIn is the SQL for the time that is d from now.
func timeIn(d time.Duration) string {
	return time.Now().Add(d).UTC().Format("'2006-01-02T15:04:05.000Z'")
}

// jumped is the SQL for a column's time, a day later.
func (r *rig) jumped(column string) string {
	if r.postgres() {
		return column + " + interval '24 hours'"
	}
	return "strftime('%Y-%m-%dT%H:%M:%fZ', " + column + ", '+24 hours')"
}

func (r *rig) enqueueValue(job *millrace.Job[string], value string, opts ...millrace.EnqueueOption) (row string) {
	r.t.Helper()
	require.NoError(r.t, r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		_, err := job.Enqueue(ctx, tx, value, opts...)
		return err
	}))
	return fmt.Sprintf(`args = '%q'`, value)
}

func TestAScheduleTicksAgainAfterTheClockWasAhead(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		ahead := timeIn(clockJump)
		r.exec("INSERT INTO millrace_schedules (name, spec, next_at, last_tick_at, backed_until) VALUES ('sync', '@every 1s', " +
			timeIn(clockJump+time.Second) + ", " + ahead + ", " + ahead + ")")
		r.exec("INSERT INTO millrace_runs (id, kind, unique_key, headers, args, created_at, due_at) VALUES ('early', 'schedule:sync', 'tick', '{}', $1, "+
			ahead+", "+ahead+")", `"`+ahead[1:len(ahead)-1]+`"`)
		ticks := r.ticking("@every 1s")
		r.start()
		require.WithinDuration(t, time.Now().Add(clockJump), receive(t, ticks), time.Hour)
		require.WithinDuration(t, time.Now(), receive(t, ticks), time.Hour)
		r.awaitLog("a schedule's next tick lay too far ahead")
	}, runsOnly)
}

func TestAWithdrawnSpecThatWasBackedWhileTheClockWasAheadGivesWay(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.ticking("@yearly")
		r.start()
		r.awaitCount(1, "millrace_schedules")
		r.exec("UPDATE millrace_schedules SET spec = 'withdrawn', backed_until = " + timeIn(clockJump))
		r.awaitCount(1, "millrace_schedules WHERE spec = 'TZ=UTC @yearly'")
	}, runsOnly, shortRunLeases)
}

func TestRunsAreWorkedAfterTheClockWasAheadButNoneBeforeItsTime(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		job := r.recordingJob("record", millrace.JobBackoff(millrace.Backoff{Min: time.Millisecond, Max: time.Second}))
		patient := r.recordingJob("patient", millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: 2 * clockJump}))
		stranger := r.replica().recordingJob("of another build")
		set := func(change, row string) { r.exec("UPDATE millrace_runs SET " + change + " WHERE " + row) }
		failed := "failures = 1, last_error = 'no', due_at = "
		enqueuedInJump := "created_at = " + r.jumped("created_at")

		set(enqueuedInJump+", due_at = "+r.jumped("due_at"), r.enqueueValue(job, "enqueued"))
		set(failed+timeIn(clockJump), r.enqueueValue(job, "backed off"))
		set("lease_token = 1, locked_until = "+timeIn(clockJump), r.enqueueValue(job, "leased"))

		r.enqueueValue(job, "tomorrow", millrace.StartAfter(clockJump))
		set(enqueuedInJump, r.enqueueValue(job, "next week", millrace.StartAt(time.Now().Add(7*clockJump))))
		set(failed+timeIn(clockJump), r.enqueueValue(patient, "long backoff"))
		set(failed+timeIn(clockJump), r.enqueueValue(stranger, "unknown backoff"))
		set(failed+timeIn(10*time.Minute), r.enqueueValue(job, "backed off by a peer"))
		set("lease_token = 1, locked_until = "+timeIn(10*time.Minute), r.enqueueValue(job, "leased by a peer"))
		const kept = `SELECT args || CAST(due_at AS text) || coalesce(CAST(locked_until AS text), '') FROM millrace_runs WHERE seq > 3 ORDER BY seq`
		before := r.column(kept)

		r.start()
		r.awaitRuns(3, "outcome = 'succeeded'")
		require.ElementsMatch(t, []string{"enqueued", "backed off", "leased"}, r.effects("a"))
		require.Equal(t, before, r.column(kept))
		r.awaitLog(broughtBack)
		r.awaitLog("may start late")
	}, runsOnly, shortRunLeases)
}

func TestEventsAreSentAfterTheClockWasAheadAndKeepTheirDates(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.publish(event("leased", "1"), event("leased", "2"), event("failed", "1"), event("a peer's", "1"))
		r.exec("UPDATE millrace_outbox SET created_at = '2100-01-01T00:00:00.000Z'")
		r.exec("UPDATE millrace_outbox SET locked_by = 1, locked_until = " + timeIn(clockJump) + " WHERE aggregate_key = 'leased' AND position = 1")
		r.exec("UPDATE millrace_outbox SET attempts = 1, next_attempt_at = " + timeIn(clockJump) + " WHERE aggregate_key = 'failed'")
		r.exec("UPDATE millrace_outbox SET locked_by = 1, locked_until = " + timeIn(10*time.Minute) + " WHERE aggregate_key LIKE 'a peer%'")
		r.start()
		r.awaitCount(1, pendingRows)
		records := kafkatest.Records(t, r.cfg.Kafka.Brokers, loans)
		require.Equal(t, map[string][]string{"leased": {"1", "2"}, "failed": {"1"}}, valuesByKey(records))
		require.Equal(t, "2100-01-01T00:00:00Z", records[0].Headers["ce_time"])
		require.Equal(t, 1, r.count(pendingRows+" AND locked_until > "+timeIn(time.Minute)))
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = 2 * time.Second })
}

func TestAParkedEventIsRetriedAfterTheClockWasAheadUnlessItIsHeldForEver(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("a1", "b1")
		r.handle(h.handle)
		r.publish(append(named("a", "a1"), named("b", "b1")...)...)
		stop := r.start()
		r.awaitCount(2, parkedHead)
		stop()
		r.exec("UPDATE millrace_parked SET tried_at = " + timeIn(clockJump) + " WHERE event_id = 'a1'")
		r.exec("UPDATE millrace_parked SET tried_at = '2999-01-01T00:00:00.000Z' WHERE event_id = 'b1'")
		h.set("a1", nil)
		r.start()
		r.awaitCount(1, "effects")
		require.Equal(t, 1, r.count(parkedHead+" AND tried_at = '2999-01-01T00:00:00.000Z'"))
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = 100 * time.Millisecond })
}

func TestAPendingEventThatIsDatedAheadCannotHideFromTheAgeAlarm(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		operator := r.inboxOperator()
		age := func() time.Duration {
			alarms, err := operator.Store.ReadAlarms(t.Context())
			require.NoError(t, err)
			return alarms.OldestPending
		}
		require.Zero(t, age())
		r.publish(named("a", "ahead", "young")...)
		r.exec("UPDATE millrace_outbox SET created_at = " + timeIn(30*time.Second) + " WHERE id = 'ahead'")
		require.Less(t, age(), time.Hour, "a small step of the clock is no alarm")
		r.exec("UPDATE millrace_outbox SET created_at = " + timeIn(time.Hour) + " WHERE id = 'ahead'")
		require.Equal(t, 24*time.Hour, age())
		r.exec("UPDATE millrace_outbox SET created_at = " + pastTimestamp + " WHERE id = 'young'")
		require.Greater(t, age(), 365*24*time.Hour)
		r.exec("UPDATE millrace_outbox SET sent_at = " + pastTimestamp)
		require.Zero(t, age())
	})
}
