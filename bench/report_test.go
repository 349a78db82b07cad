package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAReportShowsTheFiguresThatItsWorkloadNames(t *testing.T) {
	var delays []time.Duration
	for ms := 200; ms > 0; ms-- {
		delays = append(delays, time.Duration(ms)*time.Millisecond)
	}
	w := workload{layout: runsLayout(), entries: []entry{{name: millraceName, about: "long"}, {name: "usual", about: "short"}}}
	var out strings.Builder
	require.NoError(t, w.report(&out, map[string]samples{
		millraceName: {{events: 900, elapsed: time.Second, delays: delays}},
		"usual":      {{events: 1200, elapsed: time.Second, delays: []time.Duration{1500 * time.Microsecond}}},
	}))
	require.Contains(t, strings.Join(strings.Fields(out.String()), " "), "contender runs/s millrace ÷ this p50 ms p99 ms work "+
		"millrace 900 (900-900) - 100.0 (100.0-100.0) 198.0 (198.0-198.0) long "+
		"usual 1200 (1200-1200) 0.75 1.5 (1.5-1.5) 1.5 (1.5-1.5) short")
}

func TestAReportDividesEveryRateByEachPeers(t *testing.T) {
	w := workload{
		layout:  layout{figures: []figure{{heading: "events/s", of: sample.rate, peers: []string{debeziumName, "absent"}}}},
		entries: []entry{{name: millraceName}, {name: debeziumName}},
		name:    "kafka",
	}
	var out strings.Builder
	require.NoError(t, w.report(&out, map[string]samples{
		millraceName: {{events: 600, elapsed: time.Second}},
		debeziumName: {{events: 400, elapsed: 2 * time.Second}},
	}))
	text := strings.Join(strings.Fields(out.String()), " ")
	require.Contains(t, text, "events/s ÷ debezium ÷ absent work millrace 600 (600-600) 3.00 - debezium 200 (200-200) 1.00 -")
	require.Contains(t, text, "millrace at 1.5 times the rate of debezium or more: met (3.00)")
}
