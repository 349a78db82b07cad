package main

import (
	"time"

	"github.com/millrace/millrace"
)

// serviceWorkloads measure what a service calls, apart from the forwarder.
func serviceWorkloads(n scaled) []workload {
	business := events{count: max(100, n(20_000)), aggregates: max(commitWriters, n(2_000)), bytes: 256}
	poll := millrace.DefaultConfig().Forwarder.Poll
	span := time.Duration(n(10_000)) * time.Millisecond

	return []workload{{
		name: "commits", about: "Business commits with one event each",
		broker:  brokerSpec{apache: true},
		layout:  commitsLayout(),
		entries: []entry{commits{business}.by(millraceForward()), commits{business}.by(stockAsDocumented()), commits{business}.by(stock()).named("stock-prepared")},
	}, {
		name: "idle", about: "A running client with nothing to do",
		layout:  idleLayout(),
		entries: []entry{idle(span, poll, false), idle(span, poll, true).named(releaseName), idle(span, time.Second, false).named("slow-poll")},
	}, {
		name: "runs", about: "Empty runs in ten times the usual queue",
		layout: runsLayout(),
		entries: []entry{
			runQueue{size: n(100_000), probes: n(500)}.named(millraceName),
			runQueue{size: n(10_000), probes: n(500)}.named("usual"),
		},
	}}
}
