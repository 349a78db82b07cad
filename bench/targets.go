package main

import (
	"fmt"
	"math"
)

// A target judges Millrace's results, given those of all entries by name.
type target func(results map[string]samples) string

// ratio judges one entry's median over another's.
func ratio(goal, name, peer string, of func(sample) float64, met func(ratio float64) bool) target {
	return func(results map[string]samples) string {
		if results[name] == nil || results[peer] == nil {
			return goal + ": not measured"
		}
		times := results[name].spread(of).Median / results[peer].spread(of).Median
		return fmt.Sprintf("%s: %s (%.2f)", goal, verdict(met(times)), times)
	}
}

func rateAtLeast(times float64, peer string) target { return rateOfAtLeast(millraceName, times, peer) }

func rateOfAtLeast(name string, times float64, peer string) target {
	goal := fmt.Sprintf("%s at %g times the rate of %s or more", name, times, peer)
	return ratio(goal, name, peer, sample.rate, func(r float64) bool { return r >= times })
}

// alwaysAheadOf sets Millrace's slowest round against the peer's fastest.
func alwaysAheadOf(peer string) target {
	return func(results map[string]samples) string {
		goal := "the lowest rate of millrace above the highest of " + peer
		if results[millraceName] == nil || results[peer] == nil {
			return goal + ": not measured"
		}
		times := results[millraceName].spread(sample.rate).Low / results[peer].spread(sample.rate).High
		return fmt.Sprintf("%s: %s (%.2f)", goal, verdict(times > 1), times)
	}
}

// besideRelease adds to a drain's targets that its published figures are no worse than the release's.
func besideRelease(own ...target) []target {
	return append(own, rateAtLeast(1, releaseName), noMoreThan(memoryFigure(), millraceName, releaseName))
}

func noMoreThan(f figure, name, peer string) target {
	goal := fmt.Sprintf("%s of %s no worse than that of %s", f.heading, name, peer)
	return ratio(goal, name, peer, f.of, func(r float64) bool { return r <= 1 })
}

func memoryAtMost(times float64, peer string) target {
	goal := fmt.Sprintf("%g times the memory of %s or less", times, peer)
	return ratio(goal, millraceName, peer, sample.megabytes, func(r float64) bool { return r <= times })
}

func p99Below(name, peer string) target {
	goal := fmt.Sprintf("p99 of %s below that of %s", name, peer)
	return ratio(goal, name, peer, delayFigure(99).of, func(r float64) bool { return r < 1 })
}

func p99Within(times float64, peer string) target {
	goal := fmt.Sprintf("p99 within %g times that of %s", times, peer)
	return ratio(goal, millraceName, peer, delayFigure(99).of, func(r float64) bool { return r <= times })
}

// under is a bound, so the worst round counts.
func under(limit float64, f figure) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("%s under %g in every round", f.heading, limit)
		if results[millraceName] == nil {
			return goal + ": not measured"
		}
		worst := results[millraceName].spread(f.of).High
		return fmt.Sprintf("%s: %s (%.*f)", goal, verdict(worst < limit), f.decimals, worst)
	}
}

func memoryUnder(megabytes float64) target { return under(megabytes, memoryFigure()) }

// paceKept guards the delays: writers that fell behind their timetable offered an easier load.
func paceKept(results map[string]samples) string {
	slowest := math.Inf(1)
	for _, rounds := range results {
		slowest = min(slowest, rounds.spread(sample.rate).Low)
	}
	const least = 0.98 * liveRate
	return fmt.Sprintf("%g commits/s or more in every round: %s (%.0f)", least, verdict(slowest >= least), slowest)
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
