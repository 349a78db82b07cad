package main

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestRetryingARefusedEventLetsItsAggregateFlow(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, kafka *broker.Broker) {
		s.publish("late", "a", "a1", "a2")
		s.publish("later", "b", "b1")
		s.client().Start()
		s.awaitIDs([]string{"a1", "b1"}, "outbox", "list", "--state", "blocked")
		require.Regexp(t, `a1 +blocked +late +a +1 .*unknown topic`, s.must("outbox", "list"))
		require.Regexp(t, `Payload +of a1`, s.must("outbox", "show", "a1"))

		require.NoError(t, kafka.CreateTopic("late", 1, nil))
		require.JSONEq(t, `{"count": 0}`, s.must("outbox", "retry", "--all", "--topic", "loans", "--json"))
		require.Contains(t, s.run("outbox", "retry", "--all", "--topic", "loans").stderr, "the known ones are late, later")
		// The forwarder remembers for a moment that a topic is missing.
		rig.AwaitEqual(t, true, func() bool {
			s.run("outbox", "retry", "a1")
			return len(s.ids("outbox", "list", "--key", "a")) == 0
		})
		require.Equal(t, []string{"a1", "a2"}, idsInKafka(t, kafka, "late"))
		require.Contains(t, s.must("outbox", "retry", "--all"), "Made 1 event due now")
		require.NoError(t, kafka.CreateTopic("later", 1, nil))
		rig.AwaitEqual(t, true, func() bool {
			s.must("outbox", "retry", "--all")
			return len(s.ids("outbox", "list")) == 0
		})
		require.Equal(t, []string{"b1"}, idsInKafka(t, kafka, "later"))
	})
}

func TestASkipFreesTheAggregateAndNeverLooksLikeASend(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, kafka *broker.Broker) {
		require.NoError(t, kafka.CreateTopic("small", 1, map[string]string{"max.message.bytes": "2000"}))
		s.exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type, payload) VALUES ('big', 'small', 'a', 'Noted', $1)", make([]byte, 500_000))
		s.publish("small", "a", "a2", "a3")
		s.client().Start()
		s.awaitIDs([]string{"big"}, "outbox", "list", "--state", "blocked")

		require.Equal(t, "Skipped 1 event, for good.\n", s.must("outbox", "skip", "big"))
		s.awaitIDs([]string{"a3", "a2"}, "outbox", "list", "--state", "sent")
		require.Equal(t, []string{"a2", "a3"}, idsInKafka(t, kafka, "small"))
		require.Equal(t, []string{"big"}, s.ids("outbox", "list", "--state", "skipped"))
		skipped := decode[admin.OutboxEvent](t, s.must("outbox", "show", "big", "--json"))
		require.Equal(t, "skipped", skipped.State)
		require.Zero(t, skipped.SentAt)
		require.NotZero(t, skipped.SkippedAt)
		shown := s.must("outbox", "show", "big")
		require.NotContains(t, shown, "Sent")
		require.Contains(t, shown, "is cut: --json has all of it")
		require.Contains(t, s.must("outbox", "replay", "--topic", "small", "--dry-run"), "Would replay 2 events")
		s.fails(exitFailed, "already skipped", "outbox", "retry", "big")
		s.fails(exitFailed, "already sent", "outbox", "skip", "a2")
	})
}

func TestReplayKeepsIDsAndOrderAndADryRunChangesNothing(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, kafka *broker.Broker) {
		s.publish("loans", "a", "a1", "a2", "a3")
		s.publish("loans", "b", "b1")
		s.exec("UPDATE millrace_outbox SET created_at = '2020-01-01T00:00:00.000Z' WHERE id = 'a1'")
		s.client().Start()
		s.awaitIDs([]string{}, "outbox", "list")
		before := s.must("outbox", "list", "--state", "all", "--json")

		for filter, want := range map[[2]string]int64{
			{"--topic", "loans"}: 4, {"--topic", "other"}: 0, {"--key", "b"}: 1, {"--since", "1d"}: 3, {"--until", "1d"}: 1,
			{"--since", "2020-01-01"}: 4, {"--until", "2020-01-01"}: 0, {"--since", "2020-01-01T00:30:00+01:00"}: 4,
		} {
			got := decode[replayed](t, s.must("outbox", "replay", "--dry-run", "--json", filter[0], filter[1]))
			require.Equal(t, replayed{admin.Changed{Count: want}, true}, got, filter)
		}
		require.Equal(t, before, s.must("outbox", "list", "--state", "all", "--json"))

		require.Contains(t, s.must("outbox", "replay", "--topic", "loans", "--key", "a"), "Made 3 events pending again")
		s.awaitIDs([]string{}, "outbox", "list")
		require.Equal(t, []string{"a1", "a2", "a3"}, idsInKafka(t, kafka, "loans")[4:])
		require.WithinDuration(t, time.Now(), decode[admin.OutboxEvent](t, s.must("outbox", "show", "a1", "--json")).ReplayedAt, time.Hour)
	})
}

func TestSpreadSaysWhatItMovesAndWhatThatCosts(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, kafka *broker.Broker) {
		s.publish("loans", "a", "a1")
		s.client().Start()
		s.awaitIDs([]string{}, "outbox", "list")
		kafkatest.AddPartitions(t, kafka.Addrs(), "loans", 9)
		screen, err := s.atTerminal(func() string { return "" }, "outbox", "spread", "--topic", "loans")
		require.ErrorIs(t, err, errDeclined)
		require.Regexp(t, `(?s)This spreads 1 aggregate.* can overtake .*Go on\?`, screen)
		require.Contains(t, s.must("outbox", "spread", "--topic", "loans", "--dry-run"), "Would spread 1 aggregate over 9 partitions")
		require.Regexp(t, "^Spread 1 aggregate over 9 partitions.\n.* can overtake ", s.must("outbox", "spread", "--topic", "loans"))
		require.Contains(t, s.must("outbox", "spread", "--topic", "loans"), "No aggregate has to move")
		require.Contains(t, s.run("outbox", "spread").stderr, "say which topic")
		require.Contains(t, s.run("outbox", "spread", "--topic", "lones").stderr, `topic "lones"`)
	})
}

func TestAnUnknownIDAmongGoodOnesChangesNothing(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publish("loans", "a", "a1", "z1")
		s.exec("UPDATE millrace_outbox SET attempts = 1, next_attempt_at = '2999-01-01T00:00:00.000Z'")
		before := s.must("outbox", "list", "--state", "all", "--json")
		for _, verb := range []string{"retry", "skip"} {
			s.fails(exitFailed, `no event with the id "nope"`, "outbox", verb, "a1", "nope", "z1")
		}
		s.fails(exitFailed, `no event with the id "nope"`, "outbox", "show", "nope")
		require.Equal(t, before, s.must("outbox", "list", "--state", "all", "--json"))
	})
}

func TestAnIDInTwoTopicsNeedsItsTopic(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publish("loans", "a", "same")
		s.publish("audit", "a", "same")
		s.fails(exitUsage, "choose one with --topic", "outbox", "skip", "same")
		s.must("outbox", "skip", "same", "--topic", "audit")
		require.Empty(t, s.ids("outbox", "list", "--topic", "audit"))
		require.Equal(t, []string{"same"}, s.ids("outbox", "list", "--topic", "loans"))
	})
}

func TestReplayedEventsAreListedInTheirOrder(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publish("loans", "a", "a1", "a2", "a3")
		for _, id := range []string{"a3", "a1", "a2"} { // rewrites the rows out of order
			s.exec("UPDATE millrace_outbox SET sent_at = '2020-01-01T00:00:00.000Z' WHERE id = $1", id)
		}
		s.exec("UPDATE millrace_outbox SET sent_at = NULL, replayed_at = '2020-01-02T00:00:00.000Z'") // as a replay leaves them
		require.Equal(t, []string{"a1", "a2", "a3"}, s.ids("outbox", "list"))
	})
}

func TestARepeatedIDIsRefusedUntilASeqChoosesItsRow(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publish("loans", "a", "same", "same")
		s.publish("loans", "b", "same", "other")
		for _, verb := range []string{"show", "retry", "skip"} {
			s.fails(exitUsage, `seq 1 (pending, topic loans, key "a"), seq 2 (pending, topic loans, key "a"), seq 3 (pending, topic loans, key "b")`, "outbox", verb, "same")
		}
		s.fails(exitFailed, `no event with the id "same" and the seq 4`, "outbox", "skip", "same", "--seq", "4")
		require.Len(t, s.ids("outbox", "list"), 4)

		require.Equal(t, "Skipped 1 event, for good.\n", s.must("outbox", "skip", "same", "--seq", "1"))
		s.fails(exitFailed, "already skipped", "outbox", "skip", "same", "--seq", "1")
		require.Len(t, s.ids("outbox", "list"), 3)
		require.Regexp(t, `State +skipped`, s.must("outbox", "show", "same", "--seq", "1"))
		require.Regexp(t, `State +pending`, s.must("outbox", "show", "same", "--seq", "2"))
		s.must("outbox", "skip", "same", "--seq", "3")
		s.fails(exitUsage, "seq 2 (pending", "outbox", "skip", "same")
	})
}

func TestAGroupAndACursorCanBeCopiedFromWhatIsPrinted(t *testing.T) {
	onBoth(t, "", func(t *testing.T, s site) {
		s.publish("loans", "", "a", "b", "c")
		s.exec("UPDATE millrace_outbox SET attempts = 1, last_error = 'too large: ' || seq || ' bytes' WHERE id <> 'c'")
		group := regexp.MustCompile(`(\w+) +2 +(\w+) +loans +too large: # bytes`).FindStringSubmatch(s.must("outbox", "errors"))
		require.NotNil(t, group)
		cursor := regexp.MustCompile(`--after (\S+)`).FindStringSubmatch(s.must("outbox", "list", "--group", group[1], "--limit", "1"))
		require.NotNil(t, cursor)
		require.Equal(t, []string{"b"}, s.ids("outbox", "list", "--group", group[1], "--after", cursor[1]))

		s.fails(exitFailed, "now 2, not 3", "outbox", "skip", "--group", group[1], "--count", "3")
		require.Equal(t, "Skipped 2 events, for good.\n", s.must("outbox", "skip", "--group", group[1], "--count", "2", "--digest", group[2]))
		require.Equal(t, []string{"c"}, s.ids("outbox", "list"))
		require.Regexp(t, `Past error +too large`, s.must("outbox", "show", "a"))
	})
}
