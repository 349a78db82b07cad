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
	require.Contains(t, rateAtLeast(4, "stock")(results), ": met (5.00)")
	require.Contains(t, rateAtLeast(6, "stock")(results), ": MISSED (5.00)")
	require.Contains(t, rateAtLeast(1, bareName)(results), ": not measured")
	require.Contains(t, alwaysAheadOf("stock")(results), ": MISSED (0.91)")
	require.Contains(t, memoryUnder(200)(results), ": MISSED (210)")
	require.Contains(t, memoryUnder(250)(results), ": met (210)")
}

func TestTargetsWhereLessIsBetter(t *testing.T) {
	results := map[string]samples{
		millraceName: {{events: 1000, elapsed: time.Second, peakBytes: 50e6, delays: []time.Duration{8}}},
		"lean":       {{events: 900, elapsed: time.Second, peakBytes: 200e6, delays: []time.Duration{2}}},
		"heavy":      {{events: 1000, elapsed: time.Second, peakBytes: 500e6, delays: []time.Duration{16}}},
	}
	require.Contains(t, memoryAtMost(0.2, "heavy")(results), ": met (0.10)")
	require.Contains(t, memoryAtMost(0.2, "lean")(results), ": MISSED (0.25)")
	require.Contains(t, p99Below(millraceName, "heavy")(results), ": met (0.50)")
	require.Contains(t, p99Below(millraceName, "lean")(results), ": MISSED (4.00)")
	require.Contains(t, p99Within(3, "lean")(results), ": MISSED (4.00)")
	require.Contains(t, alwaysAheadOf("heavy")(results), ": MISSED (1.00)")
	require.Contains(t, paceKept(results), ": MISSED (900)")
}
