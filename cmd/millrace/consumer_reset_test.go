package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// move resets the consumer between a pause and a resume.
func (s steered) move(flags ...string) {
	s.t.Helper()
	s.do("pause")
	var reset outcome
	s.Await("the group to lose a member that was still joining", func() bool {
		reset = s.try("reset", flags...)
		return !strings.Contains(reset.stderr, "still has 1 members")
	})
	require.Zero(s.t, reset.code, reset.stderr)
	s.do("resume")
}

// publish sends the events with these numbers through the outbox, which must be running.
func (s steered) publish(from, to int) {
	s.t.Helper()
	for _, e := range rig.Named("a", rig.Numbers(from, to)...) {
		e.Topic = s.Topic
		s.Publish(e)
	}
	s.AwaitCount(0, rig.PendingRows)
}

func (s steered) replay() {
	s.t.Helper()
	_, err := s.Operator().Replay(s.t.Context(), outboxstore.Replay{Topic: s.Topic}, false)
	require.NoError(s.t, err)
	s.AwaitCount(0, rig.PendingRows)
}

func TestAnOffsetThatAnotherProgramMovedWaitsForAnOperatorsWord(t *testing.T) {
	for target, want := range map[string][]string{"saved": rig.Numbers(1, 20), "group": slices.Concat(rig.Numbers(1, 10), rig.Numbers(19, 20))} {
		t.Run(target, func(t *testing.T) {
			onSteered(t, func(t *testing.T, s steered) {
				s.Start()
				s.publish(1, 10)
				s.ConsumeThrough(10)
				s.publish(11, 20)
				kafkatest.SetOffset(t, s.Brokers, s.Group, s.Topic, 0, 18)

				s.Consume()
				s.AwaitWarning("offsets_moved", true)
				s.awaitState("the lag", func(c admin.ConsumerStatus) bool { return c.LagKnown && c.Lag == 10 })
				require.Regexp(t, "saved position is 10, and the group's offset 18(?s:.*)--to saved(?s:.*)--to group", s.must("status"))
				require.Len(t, s.Effects("a"), 10)
				s.move("--to", target)

				s.AwaitEffect(20)
				require.Equal(t, want, s.Effects("a"))
				require.Empty(t, s.Warnings())
			})
		})
	}
}

func TestAResetToBeforeWhatTheInboxRemembersIsRefusedUnlessItForgets(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		s.Topic = "old-" + s.Topic
		s.Group = "ledger:" + s.Topic
		require.NoError(t, kafkatest.CreateTopic(t.Context(), s.Brokers, s.Topic, 1, map[string]string{"retention.ms": "-1"}))
		records, producer := s.Records(1, 3), s.Producer("")
		for i, days := range []int{60, 40, 10} {
			records[i].Timestamp = time.Now().AddDate(0, 0, -days)
		}
		require.NoError(t, errors.Join(producer.SendMessages(records), producer.Close()))
		s.Consume()
		s.AwaitEffect(3)
		s.do("pause")

		s.refuses("the inbox remembers only the last 720h", "reset", "--to", "oldest")
		s.refuses("add --forget", "reset", "--to", "50d")
		s.refuses("only with --forget", "reset", "--to", "oldest", "--from-start")
		s.do("reset", "--to", "20d")
		require.Equal(t, []string{""}, s.Column("SELECT salt FROM millrace_starts"))
		s.do("reset", "--to", "50d", "--forget")
		require.Equal(t, 1, s.Count("millrace_starts WHERE salt <> '' AND starts_at IS NOT NULL"))
		s.do("resume")

		s.AwaitCount(5, "effects")
		require.Equal(t, []string{"1", "2", "3", "2", "3"}, s.Effects("a"))
	})
}

func TestAReplayPassesByAConsumerThatChoseALaterStartUntilItIsRebuilt(t *testing.T) {
	starts := map[string]func(steered){
		"HandlerStartAtNewest": func(s steered) {
			replica := s.Replica()
			require.NoError(s.t, replica.Handle("ledger", s.Topic, rig.Apply, millrace.HandlerStartAtNewest()))
			replica.Start()
			s.AwaitCount(1, "millrace_positions")
		},
		"reset": func(s steered) {
			s.Exec("INSERT INTO millrace_subscriptions (consumer, topic, group_id, last_error, seen_at) VALUES ('ledger', $1, $2, '', "+rig.TimeIn(0)+")", s.Topic, s.Group)
			s.move("--to", "newest")
			s.Consume()
		},
	}
	for name, start := range starts {
		t.Run(name, func(t *testing.T) {
			onSteered(t, func(t *testing.T, s steered) {
				s.Start()
				s.publish(1, 5)
				start(s)
				s.publish(6, 7)
				s.replay()
				s.publish(8, 8)
				s.AwaitEffect(8)
				require.Equal(t, rig.Numbers(6, 8), s.Effects("a"))
				require.Zero(t, s.Count(rig.ParkedRows))

				s.do("pause")
				kafkatest.DeleteRecords(t, s.Brokers, s.Topic, 0, s.End()-1)
				s.do("reset", "--to", "oldest", "--forget", "--from-start")
				s.Exec("DELETE FROM effects")
				s.do("resume")
				s.AwaitCount(1, rig.ParkedRows)
				s.replay()

				s.AwaitEffect(8)
				require.Equal(t, rig.Numbers(1, 8), s.Effects("a"))
			})
		})
	}
}

func TestACompactedTopicIsAWarningUnlessItsHandlerAllowsGaps(t *testing.T) {
	onSteered(t, func(t *testing.T, s steered) {
		s.Topic = "compacted-" + s.Topic
		require.NoError(t, kafkatest.CreateTopic(t.Context(), s.Brokers, s.Topic, 1, map[string]string{"cleanup.policy": "compact"}))
		require.NoError(t, s.Handle("cache", s.Topic, rig.Apply, millrace.HandlerAllowGaps()))
		s.Start()
		_, stop := s.Consume()
		s.AwaitWarning("topic_compacted", true)
		s.AwaitCount(2, "millrace_positions")
		require.Equal(t, exitAlarm, s.run("status", "--strict").code)
		require.Equal(t, []string{"ledger"}, s.Column("SELECT consumer FROM millrace_warnings"))
		requireOne := func() {
			found := s.run("doctor").stdout
			require.Equal(t, 1, strings.Count(found, "topic_compacted"), found)
			require.Contains(t, found, "before consumer ledger has handled")
		}
		requireOne()

		stop()
		s.Exec("DELETE FROM millrace_warnings") // as when it has expired
		requireOne()
	})
}
