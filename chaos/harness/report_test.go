package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func healthyReport() *report {
	return &report{Timed: true, Length: time.Minute, Usage: []usage{{Process: "worker-0"}}, Rounds: []roundReport{{
		Number: 1, Resumed: &recovery{Write: 4000, Forward: 4000, Consume: 10_000, Run: 4000},
		Faults: []faultReport{{Name: "crash", Evidence: "it crashed", Storm: &storm{}}},
	}}}
}

func TestEachLimitFailsTheRun(t *testing.T) {
	for want, spoil := range map[string]func(*report){
		"never fired: [crash]":    func(r *report) { r.Rounds[0].Faults[0].Evidence = "" },
		"lost effect: 2":          func(r *report) { r.Anomalies = map[string]anomaly{"lost effect": {Count: 2}} },
		"0 deadlines fired":       func(r *report) { r.setsDeadlines, r.Deadlines.CalledOff = true, 1 },
		"0 were called off":       func(r *report) { r.setsDeadlines, r.Deadlines.Fired = true, 1 },
		"writing took 4001 ms":    func(r *report) { r.Rounds[0].Resumed.Write++ },
		"forwarding took 4001 ms": func(r *report) { r.Rounds[0].Resumed.Forward++ },
		"a run took 4001 ms":      func(r *report) { r.Rounds[0].Resumed.Run++ },
		"consuming took 10001 ms": func(r *report) { r.Rounds[0].Resumed.Consume++ },
		"writing took 15001 ms": func(r *report) {
			r.Rounds[0].misleads, r.Rounds[0].Resumed = true, &recovery{15_001, 15_000, 15_000, 15_000}
		},
		"21.0 dials":                  func(r *report) { r.Rounds[0].Faults[0].Storm.Attempts = 21 },
		"3.0 repeated lines":          func(r *report) { r.Rounds[0].Faults[0].Storm.Lines = 3 },
		"from 40 to 90 goroutines":    func(r *report) { r.Usage[0].Trends[0] = trend{40, 90} },
		"from 20 to 40 sockets":       func(r *report) { r.Usage[0].Trends[1] = trend{20, 40} },
		"from 2000 to 9000 KiB of li": func(r *report) { r.Usage[0].Trends[2] = trend{2000, 9000} },
	} {
		r := healthyReport()
		spoil(r)
		r.judge([]fault{{name: "crash"}})
		require.Len(t, r.Failures, 1, want)
		require.Contains(t, r.Failures[0], want)
	}
}

func TestALeakIsGrowthAndPeaksAreNot(t *testing.T) {
	var output strings.Builder
	for second := range 90 {
		fmt.Fprintf(&output, "usage %d %d 2000\nend t1 committed\n", 30+second, 20+second)
	}
	output.WriteString(strings.Repeat("usage 120 20 2000\n", idleSamples))
	u, ok := usageOf("worker-0", output.String(), 90, 95*time.Second)
	require.True(t, ok)
	require.Equal(t, [3]trend{{59, 120}, {49, 20}, {2000, 2000}}, u.Trends)
	require.True(t, gauges()[0].grew(u.Trends[0]))
	require.False(t, gauges()[1].grew(u.Trends[1]))
	_, ok = usageOf("worker-1", output.String(), 90, 10*time.Minute)
	require.False(t, ok, "it lived through too little of the run")
}

func TestAStormCountsOnlyTheLinesThatRepeatInTheOutage(t *testing.T) {
	const during = "time=2030-01-01T00:00:01.000Z level=WARN msg=\"cannot send\" id=1\n"
	const once, later = "time=2030-01-01T00:00:02.000Z level=WARN msg=\"cannot claim\"\n", "time=2030-01-01T00:00:09.000Z level=INFO msg=back\n"
	logged := logLines("ready\n" + later + later + once + strings.Repeat(during, 6) + strings.Replace(during, "id=1", "id=2", 1))
	require.Equal(t, &storm{Attempts: 10, Lines: 2}, stormOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), 180, 6, [][]logLine{nil, logged, logged[:3]}))
}

func TestErrorsStayTextInThePage(t *testing.T) {
	r, dir := healthyReport(), t.TempDir()
	r.fail("<script>")
	require.NoError(t, r.save(dir))
	html, err := os.ReadFile(filepath.Join(dir, "report.html"))
	require.NoError(t, err)
	require.Contains(t, string(html), "<li>&lt;script&gt;</li>")
}
