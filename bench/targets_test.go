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
	require.Contains(t, rateAtLeast(1, "ceiling")(results), ": not measured")
	require.Contains(t, memoryUnder(200)(results), ": MISSED (210 MB)")
	require.Contains(t, memoryUnder(250)(results), ": met (210 MB)")
}
