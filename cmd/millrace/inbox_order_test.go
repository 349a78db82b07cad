package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestOperatorsSeeWhichPositionsAreMissingAndFromWhichService(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		risk, client := s.consume(), s.client()
		client.PublishAroundAGap("a", "a1", "a2", "a3", "a4")
		client.PublishAroundAGap("b", "b1", "b2", "b3")
		client.Publish(rig.Named("b", "b4")...)
		s.awaitIDs([]string{"a4", "b3", "b4"}, "inbox", "list", "--state", "waiting")

		status := s.run("status", "--strict")
		require.Equal(t, 3, status.code)
		require.Contains(t, status.stdout, "0 parked in 0 aggregates, 3 waiting for missing events")
		require.Contains(t, status.stdout, `consumer risk of loans waits for service lending: key "a" lacks positions 2 to 3, and 2 keys lack 3 events in all: `+
			"run `millrace outbox replay --topic loans` on lending; `millrace inbox retry` accepts the gap instead")
		require.NotContains(t, status.stdout, admin.BlockedCause)
		require.Regexp(t, `a4 +waiting .*positions 2 to 3 from service lending.*\nb3 +waiting .*position 2 from service lending.*\nb4 +waiting`, s.must("inbox", "list"))
		shown := s.must("inbox", "show", "a4")
		require.Regexp(t, `Producer +lending\nMissing +positions 2 to 3\n`, shown)
		require.NotContains(t, shown, "Tried")
		groups := decode[[]admin.ErrorGroup](t, s.must("inbox", "errors", "--json"))
		require.Len(t, groups, 1)
		require.Equal(t, []any{int64(2), "waiting", "lending"}, []any{groups[0].Count, groups[0].State, groups[0].Producer})
		metrics := client.AdminPage("/metrics")
		for _, line := range []string{
			`millrace_inbox_missing{consumer="risk",other_service="lending",service="lending",topic="loans"} 3`,
			`millrace_inbox_waiting{service="lending"} 3`, `millrace_inbox_blocked{service="lending"} 0`, `millrace_inbox_alarm{service="lending"} 1`,
		} {
			require.Contains(t, metrics, line+"\n")
		}

		s.must("outbox", "replay", "--topic", "loans")
		s.awaitIDs([]string{}, "inbox", "list")
		require.Len(t, risk.seen(), 8)
		require.NotContains(t, s.must("status"), "ALARM")
	})
}

func TestARetryOrASkipSaysWhenItAcceptsAGapOrAppliesALateEvent(t *testing.T) {
	onBothWithKafka(t, func(t *testing.T, s site, _ *broker.Broker) {
		risk, client := s.consume(), s.client()
		client.PublishAroundAGap("a", "a1", "a2", "a3")
		s.awaitIDs([]string{"a3"}, "inbox", "list")
		require.Regexp(t, `(?s)Made 0 aggregates.*left as they are`, s.must("inbox", "retry", "--all"))
		require.Contains(t, s.must("inbox", "retry", "a3"), "This accepted the gap")
		s.awaitIDs([]string{}, "inbox", "list")

		s.must("outbox", "replay", "--topic", "loans")
		s.awaitIDs([]string{"a2"}, "inbox", "list", "--state", "late")
		require.Regexp(t, `a2 +late .*from service lending after later events`, s.must("inbox", "list"))
		status := s.run("status")
		require.Equal(t, 3, status.code)
		require.Contains(t, status.stdout, admin.LateCause)
		require.Contains(t, client.AdminPage("/metrics"), `millrace_inbox_late{service="lending"} 1`)
		retried := s.must("inbox", "retry", "a2")
		require.Contains(t, retried, "Late events apply out of order")
		require.NotContains(t, retried, "gap")
		rig.AwaitEqual(t, []string{"a1", "a3", "a2"}, risk.seen)

		client.PublishAroundAGap("b", "b1", "b2", "b3")
		s.awaitIDs([]string{"b3"}, "inbox", "list")
		require.Contains(t, s.must("inbox", "skip", "b3"), "This accepted a gap")
	})
}
