package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// judge checks six events of two aggregates, one even and one odd, after a change to them.
func judge(change func([]record) []record) error {
	series := events{count: 6, aggregates: 2, bytes: 16}
	var records []record
	for batch := range series.batches() {
		for _, e := range batch {
			records = append(records, record{event: e})
		}
	}
	c := newChecker(series)
	for _, r := range change(records) {
		if err := c.see(r); err != nil {
			return err
		}
	}
	return c.finish()
}

func arriving(numbers ...int) func([]record) []record {
	return func(records []record) (arrived []record) {
		for _, number := range numbers {
			arrived = append(arrived, records[number])
		}
		return arrived
	}
}

func editing(edit func(*record)) func([]record) []record {
	return func(records []record) []record {
		edit(&records[2])
		return records
	}
}

func TestCheckerAcceptsAnyOrderBetweenAggregates(t *testing.T) {
	require.NoError(t, judge(arriving(0, 1, 2, 3, 4, 5)))
	require.NoError(t, judge(arriving(1, 3, 0, 5, 2, 4)))
}

func TestCheckerNamesEachViolation(t *testing.T) {
	for want, change := range map[string]func([]record) []record{
		"event 2 of aggregate-0 overtook":      arriving(2, 1, 0, 3, 4, 5),
		"event 5 of aggregate-1 overtook":      arriving(0, 1, 2, 4, 5),
		"event 3 of aggregate-1 arrived twice": arriving(0, 1, 2, 3, 4, 3),
		"1 of 6 events are missing":            arriving(0, 1, 2, 3, 4),
		"6 of 6 events are missing":            arriving(),
		"changed payload":                      editing(func(r *record) { slices.Reverse(r.payload) }),
		"has the key":                          editing(func(r *record) { r.key = "" }),
		"never published":                      editing(func(r *record) { r.id = idOf(6) }),
		"split over partitions":                editing(func(r *record) { r.partition = 1 }),
	} {
		t.Run(want, func(t *testing.T) { require.ErrorContains(t, judge(change), want) })
	}
}
