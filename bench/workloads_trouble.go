package main

import "time"

// troubleWorkloads show what the forwarder's heuristics are for. They have no peer: compare two builds.
func troubleWorkloads(n scaled) []workload {
	light := live{untimed: max(10, n(500)), timed: max(10, n(2_000)), interval: 4 * liveInterval}
	return []workload{{
		name: "blocked", about: "Commit to Kafka at 250 events/s, beside many aggregates of a missing topic",
		layout:  blockedLayout(),
		entries: []entry{blocked{live: light, aggregates: n(50_000)}.entry()},
	}, {
		name: "narrow", about: "A backlog of large events through a slow link, with a short lease",
		layout: narrowLayout(),
		// 16 MB take two seconds on this link, and a send has one.
		entries: []entry{narrow{
			events: events{count: n(5_000), aggregates: n(1_000), bytes: 16_000}, bytesPerSecond: 8e6, lease: 3 * time.Second,
		}.entry()},
	}}
}
