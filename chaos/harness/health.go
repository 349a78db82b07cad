package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// Limits for each process, averaged over all of them, while a server is down.
	maxAttemptsPerSecond = 20
	maxLinesPerSecond    = 2

	// shortestTrend is how many samples, one a second, it takes to judge growth.
	shortestTrend = 45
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

// trendOf takes the median of the first third, and the lower quartile of the last: faults cause
// peaks, while a leak raises the floor.
func trendOf(samples []int) trend {
	third := len(samples) / 3
	early, late := slices.Sorted(slices.Values(samples[:third])), slices.Sorted(slices.Values(samples[len(samples)-third:]))
	return trend{Early: early[third/2], Late: late[third/4]}
}

func (g gauge) grew(t trend) bool { return t.Late > t.Early+t.Early/4+g.slack }

type usage struct {
	Process string
	Seconds int
	Trends  [3]trend
}

// usageOf reports false for a life too short to have a trend.
func usageOf(process, output string) (usage, bool) {
	var samples [3][]int
	for line := range strings.Lines(output) {
		var values [3]int
		if _, err := fmt.Sscanf(line, "usage %d %d %d", &values[0], &values[1], &values[2]); err == nil {
			for i, value := range values {
				samples[i] = append(samples[i], value)
			}
		}
	}
	u := usage{Process: process, Seconds: len(samples[0])}
	if u.Seconds < shortestTrend {
		return u, false
	}
	for i := range samples {
		u.Trends[i] = trendOf(samples[i])
	}
	return u, true
}

// logTimes returns when each of slog's lines in output was written.
func logTimes(output string) (times []time.Time) {
	for line := range strings.Lines(output) {
		field, _, _ := strings.Cut(line, " ")
		if at, err := time.Parse("time="+time.RFC3339, field); err == nil {
			times = append(times, at)
		}
	}
	return times
}

// A storm is what each process did each second while a server was down.
type storm struct {
	Attempts float64 // negative if nothing counted them
	Lines    float64
}

func stormOf(down time.Time, attempts int, logged []time.Time) *storm {
	if down.IsZero() {
		return nil
	}
	lines := 0
	for _, at := range logged {
		if since := at.Sub(down); since >= 0 && since < faultTime {
			lines++
		}
	}
	processSeconds := float64(replicas*len(roles())) * faultTime.Seconds()
	return &storm{Attempts: float64(attempts) / processSeconds, Lines: float64(lines) / processSeconds}
}

func (s *storm) String() string {
	switch {
	case s == nil:
		return ""
	case s.Attempts < 0:
		return fmt.Sprintf("%.1f lines", s.Lines)
	}
	return fmt.Sprintf("%.1f dials, %.1f lines", s.Attempts, s.Lines)
}
