package main

import "fmt"

// searchWorkloads measure how quick a search is, and what its indexes cost producers and the forwarder.
func searchWorkloads(n scaled) []workload {
	aggregates := max(commitWriters, n(10_000))
	long := history{rows: 500 * aggregates, aggregates: aggregates}
	business := events{count: max(100, n(40_000)), aggregates: aggregates, bytes: 256}
	backlog := events{count: n(100_000), aggregates: aggregates, bytes: 256}

	return []workload{{
		name: "search", about: "Searches of a full outbox and a full inbox", once: true,
		layout: layout{
			figures: []figure{searchFigure("by key, ms", 0), searchFigure("by id, ms", 1), searchFigure("by key with no index, ms", 2)},
			note:    fmt.Sprintf("The first two figures are each the slowest of %d searches. Every search found as many rows as it should.", searchesTimed),
		},
		entries: []entry{{name: millraceName, about: long.String() + ", and as many applied", measure: long.measureSearches}},
	}, {
		name: "search-commits", about: "Business commits with and without the search indexes",
		layout: layout{
			figures: []figure{rateFigure("commits/s")},
			note:    "Each transaction writes one state row and one event. Only the last two have a forwarder running on the clock.",
		},
		remark: copiedOutbox,
		entries: []entry{
			commitsBeside{history: long, events: business}.named(millraceName),
			commitsBeside{history: long, events: business, unindexed: true}.named("unindexed"),
			commitsBeside{history: long, events: business, forwarding: true}.named("forwarding"),
			commitsBeside{history: long, events: business, forwarding: true, unindexed: true}.named("forwarding-unindexed"),
		},
	}, {
		name: "search-drain", about: "A backlog with and without the search indexes",
		remark: copiedOutbox,
		entries: []entry{
			drain{events: backlog, copied: true, indexed: true}.by(millraceForward()),
			drain{events: backlog, copied: true}.by(millraceForward()).named("unindexed"),
		},
	}}
}
