package main

import (
	"slices"
	"time"
)

// A sample is one contender's result in one round.
type sample struct {
	events          int
	elapsed, cpu    time.Duration
	peakBytes       int64
	walBytes        int64
	delays          []time.Duration
	backlogGrowth   int // in events that were committed and had not arrived
	repeats, unsent int
	descriptors     int
	transactions    int
	// These are per second of the forwarder's life.
	failedAttempts, cpuShare, databaseShare float64
}

func (s sample) rate() float64            { return float64(s.events) / s.elapsed.Seconds() }
func (s sample) microsPerEvent() float64  { return s.cpu.Seconds() * 1e6 / float64(s.events) }
func (s sample) growth() float64          { return float64(s.backlogGrowth) }
func (s sample) megabytes() float64       { return float64(s.peakBytes) / 1e6 }
func (s sample) walPerEvent() float64     { return float64(s.walBytes) / float64(s.events) }
func (s sample) openFiles() float64       { return float64(s.descriptors) }
func (s sample) transactionRate() float64 { return float64(s.transactions) / s.elapsed.Seconds() }

// delayPercentile is the shortest delay that so many in a hundred do not exceed.
func (s sample) delayPercentile(percent int) time.Duration {
	sorted := slices.Sorted(slices.Values(s.delays))
	return sorted[(len(sorted)*percent+99)/100-1]
}

type samples []sample

type spread struct {
	Low    float64 `json:"low"`
	Median float64 `json:"median"`
	High   float64 `json:"high"`
}

func (all samples) spread(figure func(sample) float64) spread {
	values := make([]float64, len(all))
	for i, s := range all {
		values[i] = figure(s)
	}
	slices.Sort(values)
	last := len(values) - 1
	return spread{Low: values[0], Median: (values[last/2] + values[(last+1)/2]) / 2, High: values[last]}
}
