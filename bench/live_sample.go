package main

import (
	"slices"
	"time"
)

// sample takes each event's time of commit and of receipt, by number.
func (l live) sample(committed, received []time.Time) sample {
	var s sample
	for number := l.untimed; number < len(committed); number++ {
		s.delays = append(s.delays, received[number].Sub(committed[number]))
	}
	committed = slices.SortedFunc(slices.Values(committed), time.Time.Compare)
	received = slices.SortedFunc(slices.Values(received), time.Time.Compare)
	// The first event is not on the timetable.
	s.events, s.elapsed = len(committed)-2, committed[len(committed)-1].Sub(committed[1])

	backlogs := make([]int, len(committed))
	for earlier, at := range committed {
		arrived, _ := slices.BinarySearchFunc(received, at, time.Time.Compare)
		backlogs[earlier] = earlier - arrived
	}
	s.backlogGrowth = median(backlogs[l.untimed:]) - median(backlogs[:l.timed])
	return s
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }
