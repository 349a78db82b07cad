package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// flowing commits 500 events on the timetable, and times the last 100.
func flowing(delay func(number int) time.Duration) sample {
	var committed, received []time.Time
	for number := range 500 {
		at := time.Unix(0, 0).Add(time.Duration(number) * liveInterval)
		committed, received = append(committed, at), append(received, at.Add(delay(number)))
	}
	return live{untimed: 400, timed: 100}.sample(committed, received)
}

func TestALevelBacklogDoesNotGrow(t *testing.T) {
	s := flowing(func(int) time.Duration { return 20 * time.Millisecond })
	require.Zero(t, s.backlogGrowth)
	require.InDelta(t, liveRate, s.rate(), 0.01)
}

func TestAForwarderAtHalfThePaceShowsInGrowthAndInTheTimedDelays(t *testing.T) {
	s := flowing(func(number int) time.Duration { return time.Duration(number) * liveInterval })
	require.Equal(t, 200, s.backlogGrowth)
	require.Equal(t, 449*time.Millisecond, s.delayPercentile(50))
}

func TestReceiptsKeepTheFirstViolation(t *testing.T) {
	series := events{count: 3, aggregates: 1, bytes: 8}
	got := newReceipts(series)
	for _, number := range []int{0, 2, 1, 2} {
		got.see(record{event: series.at(number)})
	}
	_, err := got.progress()
	require.ErrorContains(t, err, "event 2 of aggregate-0 overtook")
}
