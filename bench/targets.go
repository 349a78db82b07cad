package main

import "fmt"

// A target judges Millrace's results, given those of all entries by name.
type target func(results map[string]samples) string

func rateAtLeast(times float64, peer string) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("%g times the rate of %s or more", times, peer)
		if results[millraceName] == nil || results[peer] == nil {
			return goal + ": not measured"
		}
		ratio := results[millraceName].timesAsFastAs(results[peer])
		return fmt.Sprintf("%s: %s (%.2f)", goal, verdict(ratio >= times), ratio)
	}
}

// memoryUnder is a bound, so the worst round counts.
func memoryUnder(megabytes float64) target {
	return func(results map[string]samples) string {
		goal := fmt.Sprintf("under %g MB in every round", megabytes)
		if results[millraceName] == nil {
			return goal + ": not measured"
		}
		peak := results[millraceName].spread(sample.megabytes).high
		return fmt.Sprintf("%s: %s (%.0f MB)", goal, verdict(peak < megabytes), peak)
	}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
