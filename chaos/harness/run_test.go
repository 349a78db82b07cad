package main

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// shortRate leaves a small machine the room to catch up after an outage, with three brokers on it.
const shortRate = 100

// play makes no timing verdicts, which a loaded machine would fail. Its reports stay in out/chaos.
func play(t *testing.T, profile string, faults ...string) *report {
	t.Helper()
	o, err := options{seed: 1, rate: shortRate, posting: usualPosting, modes: modes(), out: filepath.Join("..", "..", "out", "chaos", "short")}.with(profile, faults...)
	require.NoError(t, err)
	if profile == "light" { // fourteen processes take turns at SQLite's one writer
		o.rate /= 2
	}
	built := programs{role: proctest.Build(t, "chaos/role"), checker: proctest.Build(t, "chaos/checker"), millrace: proctest.Build(t, "cmd/millrace")}
	r, err := execute(t.Context(), o, built, t.Output())
	require.NoError(t, err)
	t.Log("\n" + r.text())
	return r
}

func requireGuarantees(t *testing.T, r *report) {
	t.Helper()
	require.Empty(t, r.Failures)
	require.GreaterOrEqual(t, r.Events, warmUpEffects)
	require.Positive(t, r.AmidFaults)
	require.Positive(t, r.FollowOns)
	require.Len(t, r.Modes, len(modes()))
	for _, mode := range r.Modes {
		require.Positive(t, mode.Applied, mode.Name)
		require.Positive(t, mode.Published, mode.Name)
		require.True(t, mode.Parked, mode.Name)
		require.Contains(t, r.text(), mode.Name)
	}
}

// This test is not parallel: three brokers need the machine to themselves.
func TestTheGuaranteesHoldOnApacheKafka(t *testing.T) {
	requireGuarantees(t, play(t, "full",
		"offsets-reset", "topic-made-again", "kafka-leader-kill", "kafka-lost-acks", "postgres-commit-reply-lost", "postgres-failover",
		"forwarder-kill", "forwarder-stop", "consumer-frozen-in-transaction", "consumer-churn"))
}

func TestTheGuaranteesHoldUnderFaults(t *testing.T) {
	t.Parallel()
	for profile, faults := range map[string][]string{
		"light":      nil,
		"replicated": {"records-deleted-unread", "partition-added", "postgres-switchover", "postgres-standby-stall"},
		"attended":   nil,
		"pgbouncer":  {"postgres-backends-terminated", "postgres-crash", "worker-frozen-in-transaction", "forwarder-term"},
	} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			requireGuarantees(t, play(t, profile, faults...))
		})
	}
}

func TestTheControlsAreCaught(t *testing.T) {
	t.Parallel()
	for profile, anomaly := range map[string]string{
		"save-then-publish": "lost delivery",
		"stock":             "lost effect",
		"no-inbox":          "applied twice",
		"requeue":           "effect out of order",
	} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			r := play(t, profile)
			require.Contains(t, slices.Collect(maps.Keys(r.Anomalies)), anomaly)
			require.Len(t, r.Failures, len(r.Anomalies), "a control must fail by its history alone")
		})
	}
}
