package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// steered is the consumer "ledger", with the tool pointed at its service.
type steered struct {
	rig.LogRig
	site
}

func steer(t *testing.T, r rig.LogRig) steered {
	t.Helper()
	more := fmt.Sprintf("kafka:\n  brokers: [%s]\ninbox:\n  alarm_age: 1s\n", strings.Join(r.Brokers, ", "))
	return steered{r, newSite(t, r.Config.Database.URL, more)}
}

func onSteered(t *testing.T, test func(*testing.T, steered), tunings ...rig.Tuning) {
	t.Helper()
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) { test(t, steer(t, r)) }, tunings...)
}

func (s steered) try(verb string, flags ...string) outcome {
	return s.run(append([]string{"consumer", verb, "ledger", "--topic", s.Topic}, flags...)...)
}

func (s steered) do(verb string, flags ...string) string {
	s.t.Helper()
	result := s.try(verb, flags...)
	require.Zero(s.t, result.code, result.stderr)
	return result.stdout
}

func (s steered) refuses(why, verb string, flags ...string) {
	s.t.Helper()
	result := s.try(verb, flags...)
	require.NotZero(s.t, result.code)
	require.Contains(s.t, result.stderr, why)
}

func (s steered) awaitState(what string, holds func(admin.ConsumerStatus) bool) (last admin.ConsumerStatus) {
	s.t.Helper()
	operator := s.Operator()
	operator.Config.Inbox.AlarmAge = time.Second
	s.Await(what, func() bool {
		all, err := operator.Consumers(s.t.Context())
		require.NoError(s.t, err)
		if len(all) == 1 {
			last = all[0]
		}
		return len(all) == 1 && holds(last)
	})
	return last
}

func TestAPauseStopsEveryReplicaOutlastsARestartAndShowsTheLag(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		s.Write(1, 3)
		_, stopFirst := s.Consume()
		_, stopSecond := s.Consume()
		s.AwaitEffect(3)
		s.awaitState("no lag", func(c admin.ConsumerStatus) bool { return c.Up && c.Replicas == 2 && c.LagKnown && c.Lag == 0 })
		require.Contains(t, s.must("status", "--strict", "--json"), `"up":true,"paused":false`)

		s.do("pause")
		fromTheFuture := s.Records(4, 4)[0]
		fromTheFuture.Timestamp = time.Now().Add(30 * time.Minute)
		producer := s.Producer("")
		_, _, err := producer.SendMessage(fromTheFuture)
		require.NoError(t, errors.Join(err, producer.Close()))
		s.Write(5, 10)
		stopFirst()
		stopSecond()
		restarted, _ := s.Consume()
		c := s.awaitState("the lag", func(c admin.ConsumerStatus) bool { return c.Replicas == 1 && c.Lag == 7 && c.Behind })
		require.Equal(t, "paused", c.State())
		require.Len(t, s.Effects("a"), 3)
		require.Zero(t, s.run("status").code)
		require.Equal(t, exitAlarm, s.run("status", "--strict").code)
		require.Regexp(t, `warning +consumer .*is paused, and an event has waited`, s.run("doctor").stdout)
		require.Regexp(t, `ledger +\S+ +paused +1 +7 `, s.must("consumer", "list"))
		require.Regexp(t, `millrace_consumer_lag\{consumer="ledger".*\} 7\n`, restarted.AdminPage("/metrics"))

		s.do("resume")
		s.AwaitEffect(10)
		require.Equal(t, rig.Numbers(1, 10), s.Effects("a"))
	})
}

func TestAConsumerWhoseProcessesAreGoneIsDownUntilItIsRemoved(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		_, stop := s.Consume()
		s.awaitState("up", func(c admin.ConsumerStatus) bool { return c.Up && c.NeverWritten })
		require.Contains(t, s.must("status"), "has never held a record")
		s.refuses("a process still has", "remove")
		stop()
		require.Regexp(t, "WARNING .* is down .no process is running", s.must("status"))

		for _, killedAt := range []string{rig.PastTimestamp, rig.TimeIn(24 * time.Hour)} {
			s.Exec("DELETE FROM millrace_replicas")
			s.Exec("INSERT INTO millrace_replicas (consumer, topic, replica, state, seen_at) VALUES ('ledger', $1, 'killed', 'consuming', "+killedAt+")", s.Topic)
			require.Equal(t, exitAlarm, s.run("status", "--strict").code)
		}
		unknown := s.run("consumer", "remove", "ledgr", "--topic", s.Topic)
		require.Equal(t, exitFailed, unknown.code)
		require.Contains(t, unknown.stderr, "there are: ledger of "+s.Topic)
		s.do("remove")
		require.Contains(t, s.must("status", "--strict", "--json"), `"consumers":[]`)
	})
}

func TestAConsumerOfAMistypedTopicIsDownAndSaysWhy(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		s := steer(t, rig.LogRig{Rig: r, Brokers: r.Config.Kafka.Brokers, Topic: "laons"})
		s.Consume()
		c := s.awaitState("the error", func(c admin.ConsumerStatus) bool { return c.Down && strings.HasPrefix(c.LastError, "unknown topic") })
		require.True(t, c.Down && !c.LagKnown)
		require.Contains(t, c.LastError, `unknown topic "laons"`)
		require.Equal(t, exitAlarm, s.run("status", "--strict").code)
		require.Equal(t, exitFailed, s.run("doctor").code)
	})
}

func TestAResetMovesOnlyAPausedConsumer(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		s.Write(1, 3)
		s.Consume()
		s.AwaitEffect(3)
		s.refuses("not paused", "reset", "--to", "oldest")
		s.do("pause")
		s.Write(4, 6)
		time.Sleep(2 * time.Millisecond) // a record's time is in milliseconds
		between := time.Now().Format(time.RFC3339Nano)
		s.Write(7, 9)

		s.refuses("give oldest or newest", "reset", "--to", "yesterday")
		s.refuses("in the future", "reset", "--to", "2999-01-01")
		s.refuses("only with --to oldest", "reset", "--to", "newest", "--forget")
		require.EqualValues(t, 6, decode[admin.ResetReport](t, s.do("reset", "--to", "newest", "--dry-run", "--json")).PassedOver)
		require.EqualValues(t, 3, s.Offset())

		require.Contains(t, s.do("reset", "--to", between), "the 3 records that are passed over")
		s.do("resume")
		s.AwaitEffect(9)
		require.Equal(t, []string{"1", "2", "3", "7", "8", "9"}, s.Effects("a"))

		s.do("pause")
		s.do("reset", "--to", "oldest")
		s.do("resume")
		s.Await("the end", func() bool { return s.Offset() == 9 })
		require.Equal(t, []string{"1", "2", "3", "7", "8", "9", "4", "5", "6"}, s.Effects("a"))
		require.Empty(t, s.Warnings())
	})
}

func TestAResetIsRefusedWhileTheGroupHasAMemberThatCannotPause(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		s.Write(1, 1)
		s.ConsumeThrough(1)
		s.do("pause")
		stranger := rig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Kafka.Brokers = s.Brokers })
		require.NoError(t, stranger.Handle("other", s.Topic, rig.Apply, millrace.HandlerGroup(s.Group)))
		stranger.Start()
		s.Write(2, 2)
		stranger.Await("the event", func() bool { return slices.Contains(stranger.Effects("a"), "2") })
		s.refuses("still has 1 members", "reset", "--to", "oldest")
	})
}

func TestForgettingRebuildsInOrderAndCanBeRunAgainIfItIsCutShort(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		handler := rig.FailingOn("2", "4")
		require.NoError(t, s.Handle("ledger", s.Topic, handler.Handle))
		s.Start()
		s.Write(1, 5)
		s.AwaitCount(4, rig.ParkedRows)
		s.SkipParked("2")
		s.AwaitCount(1, rig.ParkedHead+" AND event_id = '4' AND tried_at IS NOT NULL")
		s.awaitState("the handler's error", func(c admin.ConsumerStatus) bool { return strings.Contains(c.LastError, rig.ErrBroken.Error()) })
		s.do("pause")
		s.Exec("INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) VALUES ($1, 'other', $2, 'x', "+rig.TimeIn(0)+", false)", []byte{7}, s.Topic)

		s.Exec("DELETE FROM millrace_inbox WHERE event_id = '2'") // as retention does
		planned := decode[admin.ResetReport](t, s.do("reset", "--to", "oldest", "--forget", "--dry-run", "--json"))
		require.Equal(t, [3]int64{5, 2, 2}, [3]int64{planned.Reread, planned.Forgotten, planned.Parked})
		mend := s.breakDeletes()
		s.refuses("cut short", "reset", "--to", "oldest", "--forget")
		s.refuses("has not finished", "resume")
		s.refuses("finish it with --to oldest --forget", "reset", "--to", "newest")
		mend()
		require.Contains(t, s.do("reset", "--to", "oldest", "--forget"), "publishes and enqueues repeats too")

		s.Exec("DELETE FROM effects")
		handler.Set("2", nil)
		handler.Set("4", nil)
		s.do("resume")
		s.AwaitEffect(5)
		require.Equal(t, []string{"1", "3", "4", "5"}, s.Effects("a"))
		require.Equal(t, 1, s.Count("millrace_inbox WHERE consumer = 'other'"))
	}, rig.RetriedByHand)
}

// breakDeletes makes it fail to delete from the inbox.
func (s steered) breakDeletes() (mend func()) {
	if !s.IsPostgres() {
		s.Exec("CREATE TRIGGER broken BEFORE DELETE ON millrace_inbox BEGIN SELECT RAISE(ABORT, 'broken'); END")
		return func() { s.Exec("DROP TRIGGER broken") }
	}
	s.Exec("CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''broken''; END'")
	s.Exec("CREATE TRIGGER broken BEFORE DELETE ON millrace_inbox FOR EACH ROW EXECUTE FUNCTION broken()")
	return func() { s.Exec("DROP FUNCTION broken CASCADE") }
}

func TestForgettingNeverDropsTheLastCopyOfAParkedEvent(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		require.NoError(t, s.Handle("ledger", s.Topic, rig.FailingOn("2").Handle))
		s.Start()
		s.Write(1, 3)
		s.AwaitCount(2, rig.ParkedRows)
		s.do("pause")
		kafkatest.DeleteRecords(t, s.Brokers, s.Topic, 0, 1)
		require.Contains(t, s.do("reset", "--to", "oldest", "--forget", "--dry-run"), "deleted the topic's first 1 records")
		kafkatest.DeleteRecords(t, s.Brokers, s.Topic, 0, 2)
		s.refuses("would lose parked events", "reset", "--to", "oldest", "--forget")
		require.Equal(t, 2, s.Count(rig.ParkedRows))
	})
}

func TestForgettingLeavesTheParkedEventsOfACompactedTopicAlone(t *testing.T) {
	r := rig.OnPostgres(t)
	s := steer(t, rig.LogRig{Rig: r, Brokers: r.Config.Kafka.Brokers, Topic: "balances"})
	require.NoError(t, kafkatest.CreateTopic(t.Context(), s.Brokers, s.Topic, 1, map[string]string{"cleanup.policy": "compact"}))
	require.NoError(t, s.Handle("ledger", s.Topic, rig.FailingOn("1").Handle))
	s.Start()
	s.Write(1, 1)
	s.AwaitCount(1, rig.ParkedRows)
	s.do("pause")
	s.refuses("would lose parked events", "reset", "--to", "oldest", "--forget")
}

func TestAPauseHoldsTheMessagesOfAUsersOwnRouter(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		s := steer(t, rig.LogRig{Rig: r, Brokers: r.Config.Kafka.Brokers, Topic: rig.Loans})
		inbox := r.FeedLoans(rig.Apply)
		require.NoError(t, inbox.Deliver(t.Context(), "a", "1"))
		s.awaitState("up", func(c admin.ConsumerStatus) bool { return c.Up && !c.LagKnown })
		s.do("pause")
		delivered := make(chan error, 1)
		go func() { delivered <- inbox.Deliver(t.Context(), "a", "2") }()
		s.refuses("subscriber of the service's own", "reset", "--to", "oldest")
		require.Never(t, func() bool { return len(delivered) > 0 }, 300*time.Millisecond, 10*time.Millisecond)

		answer := httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodPost, "http://localhost/api/consumers/resume", strings.NewReader(`{"consumer":"ledger","topic":"loans"}`))
		request.SetBasicAuth("", rig.AdminToken)
		r.AdminHandler().ServeHTTP(answer, request)
		require.Equal(t, http.StatusOK, answer.Code, answer.Body)
		require.NoError(t, rig.Receive(t, delivered))
		require.Equal(t, []string{"1", "2"}, r.Effects("a"))

		require.NoError(t, r.Close())
		_, err := r.NewSubscriber("ledger").Subscribe(t.Context(), rig.Loans)
		require.ErrorContains(t, err, "client is closed")
	})
}
