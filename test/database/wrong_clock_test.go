package database_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// withSettableClock returns a service whose sessions find a statement_timestamp of the test's before PostgreSQL's own.
// A test cannot set the machine's clock, which the process would share anyway.
func withSettableClock(t *testing.T) (r *rig.Rig, setOff func(by string)) {
	t.Helper()
	t.Parallel()
	r = rig.New(t, dbtest.Postgres(t)+"&search_path=public,pg_catalog", func(cfg *millrace.Config) {
		cfg.Runs.Poll, cfg.Runs.Retention = 20*time.Millisecond, 4*time.Second
	})
	r.Exec(`CREATE TABLE clock AS SELECT interval '0' AS off; CREATE FUNCTION public.statement_timestamp() RETURNS timestamptz
		STABLE LANGUAGE sql AS 'SELECT pg_catalog.statement_timestamp() + off FROM clock'`)
	return r.Replica(), func(by string) { r.Exec("UPDATE clock SET off = '" + by + "'") }
}

func TestNothingFallsDueWhileTheDatabasesClockIsAYearAhead(t *testing.T) {
	r, setOff := withSettableClock(t)
	job := r.RecordingJob("record")
	r.Ticking("@every 24h")
	enqueueValue(r, job, "tomorrow", millrace.StartAfter(clockJump))
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		_, err := tx.PublishAt(ctx, time.Now().Add(clockJump), rig.Event("a", "deadline"))
		return err
	}))
	stop := r.Start()
	r.AwaitCount(1, "millrace_schedules")
	stop()

	setOff("1 year")
	r = r.Replica()
	r.RecordingJob("record")
	ticks := r.Ticking("@every 24h")
	r.Start()
	for _, loop := range []string{"claim runs", "advance the schedules", "delayed", "delete old rows"} {
		said := regexp.MustCompile(loop + ".*clock is .* ahead")
		r.Await("a warning or an effect", func() bool { return said.MatchString(r.Logs.String()) || r.Count("effects") > 0 })
	}
	require.Empty(t, r.Effects("a"))
	require.Empty(t, ticks)
	require.Equal(t, 1, r.Count("millrace_delayed"))

	setOff("0")
	enqueueValue(r, job, "now")
	r.AwaitCount(1, "effects")
	require.Equal(t, []string{"now"}, r.Effects("a"))
}

func TestARepeatedRequestHasOneEffectWhicheverWayTheDatabasesClockIsWrong(t *testing.T) {
	r, setOff := withSettableClock(t)
	desk := rig.Desk(r)
	for n, offs := range [][]string{{"0", "1 year"}, {"-1 year", "0"}} {
		for _, off := range offs {
			setOff(off)
			require.Equal(t, http.StatusCreated, rig.Post(desk, "loan", rig.Keyed, fmt.Sprint(n)).Code)
		}
		require.Equal(t, n+1, r.Count("effects"))
	}
}

func TestADelayThatIsGivenWhileTheDatabasesClockIsBehindStillHolds(t *testing.T) {
	r, setOff := withSettableClock(t)
	setOff("-1 year")
	enqueueValue(r, r.RecordingJob("record"), "tomorrow", millrace.StartAfter(clockJump))
	require.Equal(t, 1, r.Count("millrace_runs WHERE due_at > "+rig.TimeIn(clockJump-time.Hour)))
}

func TestSentEventsAndFinishedRunsAreNotBackdatedByADatabaseWhoseClockIsBehind(t *testing.T) {
	r, setOff := withSettableClock(t)
	begun, slowed := make(chan struct{}), make(chan struct{})
	job := millrace.FireAndForget(r.Client, "wait", func(context.Context, string) error {
		close(begun)
		<-slowed
		return nil
	})
	rig.Enqueue(r, job, "")
	r.Start()
	rig.Receive(t, begun)
	setOff("-1 year")
	close(slowed)
	r.Publish(rig.Event("a", "1"))
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		id, err := job.Enqueue(ctx, tx, "")
		if err == nil {
			_, err = job.Cancel(ctx, tx, id)
		}
		return err
	}))
	r.AwaitRuns(2, "outcome IS NOT NULL")
	r.AwaitCount(1, "millrace_outbox WHERE sent_at IS NOT NULL")
	require.Equal(t, 2, r.Count("millrace_runs WHERE finished_at > now() - interval '1 hour'"))
	require.Equal(t, 1, r.Count("millrace_outbox WHERE sent_at > now() - interval '1 hour'"))
}
