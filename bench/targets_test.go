package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTargetsJudgeMedianRatesAndTheWorstMemory(t *testing.T) {
	results := map[string]samples{
		millraceName: {
			{events: 9000, elapsed: time.Second, peakBytes: 50e6},
			{events: 100, elapsed: time.Second, peakBytes: 210e6},
			{events: 500, elapsed: time.Second, peakBytes: 60e6},
		},
		"stock": {{events: 180, elapsed: 2 * time.Second}, {events: 110, elapsed: time.Second}},
	}
	require.Contains(t, rateAtLeast(millraceName, 4, "stock")(results), ": met (5.00)")
	require.Contains(t, rateAtLeast(millraceName, 6, "stock")(results), ": MISSED (5.00)")
	require.Contains(t, rateAtLeast(millraceName, 1, bareName)(results), ": not measured")
	require.Contains(t, paceKept(results), ": MISSED (90)")
	require.Contains(t, memoryUnder(200)(results), ": MISSED (210)")
	require.Contains(t, memoryUnder(250)(results), ": met (210)")
}

func TestADelayMustBeShorterAtTheMedianAndInTheTail(t *testing.T) {
	results := map[string]samples{
		"peer":   {{delays: []time.Duration{4, 4, 10}}},
		"sooner": {{delays: []time.Duration{2, 2, 8}}},
		"uneven": {{delays: []time.Duration{2, 2, 20}}},
	}
	require.Contains(t, soonerThan("sooner", "peer")(results), ": met (0.50 and 0.80)")
	require.Contains(t, soonerThan("uneven", "peer")(results), ": MISSED (0.50 and 2.00)")
}

func TestEveryTargetNamesContendersOfItsWorkload(t *testing.T) {
	var judged []string
	for _, w := range workloads(1, usualInboxRows) {
		results := map[string]samples{}
		for _, e := range w.entries {
			results[e.name] = samples{{events: 1, elapsed: time.Second, delays: []time.Duration{time.Second}}}
		}
		for _, judge := range targetsOf(w.name) {
			require.NotContains(t, judge(results), "not measured", w.name)
			judged = append(judged, w.name)
		}
	}
	require.Subset(t, judged, []string{"drain", "1-aggregate-delay", "kafka", "distant", "inbox", "100-partitions", "zstd"})
}
