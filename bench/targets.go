package main

import (
	"fmt"
	"math"
)

// A target judges Millrace's results, given those of all entries by name.
type target func(results map[string]samples) string

// targetsOf lists what a workload's figures should reach.
func targetsOf(workload string) []target {
	switch workload {
	case "drain", "1-aggregate-delay":
		return []target{rateAtLeast(millraceName, 0.85, releaseName)}
	case "kafka":
		return []target{rateAtLeast(millraceName, 1.5, debeziumName)}
	case "light-latency":
		return []target{soonerThan(millraceName, plainDebeziumName), soonerThan(forwardName, plainDebeziumName)}
	case "commits":
		return []target{rateAtLeast(millraceName, 1.05, stockName)}
	case "pipeline":
		return []target{rateAtLeast(millraceName, 16, stockName)}
	case "distant":
		return []target{rateAtLeast(millraceName, 0.35, styleAckOnly)}
	case "inbox":
		return []target{
			rateAtLeast(millraceName, 1, releaseName),
			rateAtLeast(millraceName, 1.1, styleByHand),
			rateAtLeast(stylePgx, 1, styleByHandOnPgx),
			rateAtLeast(batchedName, 4.5, styleByHand),
			rateAtLeast(styleHandleBatch, 12, styleByHand),
			rateAtLeast(styleRouter, 0.9, millraceName),
			rateAtLeast(routerBatchedName, 0.9, batchedName),
		}
	case "runs-enqueued", "runs-worked", "runs-2000-workers":
		return []target{rateAtLeast(millraceName, 1, riverName)}
	case "due-together":
		return []target{rateAtLeast(millraceName, 1, publishedName)}
	case "large-inbox":
		return []target{walAtMost(1.3)}
	case "100-partitions", "zstd":
		return []target{memoryUnder(300)}
	case "50-subscriptions":
		return []target{under("descriptors", sample.openFiles, 220), under("transactions/s", sample.transactionRate, 50)}
	case "8-subscriptions":
		return []target{memoryUnder(400)}
	case "latency", "snapshot":
		return []target{paceKept}
	}
	return nil
}

// rateAtLeast judges one entry's median over another's.
func rateAtLeast(name string, times float64, peer string) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("%s at %g times the rate of %s or more", name, times, peer)
		if results[name] == nil || results[peer] == nil {
			return goal + ": not measured"
		}
		reached := results[name].spread(sample.rate).Median / results[peer].spread(sample.rate).Median
		return fmt.Sprintf("%s: %s (%.2f)", goal, verdict(reached >= times), reached)
	}
}

// soonerThan judges one entry's median delay and 99th percentile over another's.
func soonerThan(name, peer string) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("%s with a lower p50 and p99 than %s", name, peer)
		if results[name] == nil || results[peer] == nil {
			return goal + ": not measured"
		}
		ratio := func(f figure) float64 { return results[name].spread(f.of).Median / results[peer].spread(f.of).Median }
		usual, worst := ratio(delayFigure(50)), ratio(delayFigure(99))
		return fmt.Sprintf("%s: %s (%.2f and %.2f)", goal, verdict(usual < 1 && worst < 1), usual, worst)
	}
}

// walAtMost judges a large inbox's WAL for an event over an empty one's.
func walAtMost(times float64) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("at most %g times the WAL of an empty inbox", times)
		if results[millraceName] == nil || results[emptyName] == nil {
			return goal + ": not measured"
		}
		reached := results[millraceName].spread(sample.walPerEvent).Median / results[emptyName].spread(sample.walPerEvent).Median
		return fmt.Sprintf("%s: %s (%.2f)", goal, verdict(reached <= times), reached)
	}
}

func memoryUnder(megabytes float64) target { return under("peak MB", sample.megabytes, megabytes) }

// under is a bound, so the worst round counts.
func under(heading string, figure func(sample) float64, bound float64) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("%s under %g in every round", heading, bound)
		if results[millraceName] == nil {
			return goal + ": not measured"
		}
		worst := results[millraceName].spread(figure).High
		return fmt.Sprintf("%s: %s (%.0f)", goal, verdict(worst < bound), worst)
	}
}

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
