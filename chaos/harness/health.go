package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// Limits while a server is down: for the average process that dials it, and for the process that logs most.
	maxAttemptsPerSecond = 20
	maxLinesPerSecond    = 2

	// shortestTrend is how many samples, one a second, it takes to judge growth.
	shortestTrend = 45
	// idleSamples is how many are taken after the drain.
	idleSamples = 5
)

// A gauge is one of the figures on a process's usage lines.
type gauge struct {
	name  string
	slack int // growth that a pool filling up explains
}

func gauges() [3]gauge {
	return [3]gauge{{"goroutines", 25}, {"sockets and files", 12}, {"KiB of live heap", 4096}}
}

// A trend compares the start of a process's life with its end.
type trend struct{ Early, Late int }

// trendOf takes the peak of the first third and the median at rest: faults and backlogs cause peaks,
// while a leak outlasts the drain.
func trendOf(busy, idle []int) trend {
	return trend{Early: slices.Max(busy[:len(busy)/3]), Late: slices.Sorted(slices.Values(idle))[len(idle)/2]}
}

func (g gauge) grew(t trend) bool { return t.Late > t.Early+t.Early/4+g.slack }

type usage struct {
	Process string
	Seconds int
	Trends  [3]trend
}

func samplesOf(output string) (samples [3][]int) {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "usage ") {
			continue
		}
		var values [3]int
		if _, err := fmt.Sscanf(line, "usage %d %d %d", &values[0], &values[1], &values[2]); err == nil {
			for i, value := range values {
				samples[i] = append(samples[i], value)
			}
		}
	}
	return samples
}

// usageOf reports false unless the process lived through most of the run and the idle time after it.
func usageOf(process, output string, busy int, run time.Duration) (usage, bool) {
	samples := samplesOf(output)
	u := usage{Process: process, Seconds: len(samples[0])}
	if u.Seconds < max(shortestTrend, int(run.Seconds()/2), busy+idleSamples) || busy < shortestTrend-idleSamples {
		return u, false
	}
	for i := range samples {
		u.Trends[i] = trendOf(samples[i][:busy], samples[i][busy:busy+idleSamples])
	}
	return u, true
}

var slogLine = regexp.MustCompile(`(?m)^time=(\S+) level=\S+ msg=("(?:[^"\\]|\\.)*"|\S+)`)

type logLine struct {
	at      time.Time
	message string
}

func logLines(output string) (lines []logLine) {
	for _, fields := range slogLine.FindAllStringSubmatch(output, -1) {
		if at, err := time.Parse(time.RFC3339, fields[1]); err == nil {
			lines = append(lines, logLine{at, fields[2]})
		}
	}
	return lines
}

// A storm is what each process did each second while a server was down.
type storm struct {
	Attempts float64 // negative if nothing counted them
	Lines    float64 // that repeat a message: each of a process's loops may say once that it fails
}

func stormOf(down time.Time, attempts, dialers int, logged [][]logLine) *storm {
	if down.IsZero() {
		return nil
	}
	worst := 0
	for _, process := range logged {
		lines, messages := 0, map[string]bool{}
		for _, line := range process {
			if since := line.at.Sub(down); since >= 0 && since < faultTime {
				lines++
				messages[line.message] = true
			}
		}
		worst = max(worst, lines-len(messages))
	}
	return &storm{Attempts: float64(attempts) / float64(dialers) / faultTime.Seconds(), Lines: float64(worst) / faultTime.Seconds()}
}

func (s *storm) String() string {
	switch {
	case s == nil:
		return ""
	case s.Attempts < 0:
		return fmt.Sprintf("%.1f repeated lines", s.Lines)
	}
	return fmt.Sprintf("%.1f dials, %.1f repeated lines", s.Attempts, s.Lines)
}
