package main

import "time"

func delayedWorkloads(n scaled) []workload {
	usual := drain{events: events{count: n(100_000), aggregates: n(10_000), bytes: 256}}
	deadlines := n(1_000_000)
	span := time.Duration(n(5_000)) * time.Millisecond

	return []workload{{
		name: "deadlines", about: "A backlog beside a million delayed events that are not due",
		entries: drain{events: usual.events, deadlines: deadlines, copied: true}.besideUsual(usual),
		remark:  copiedOutbox,
		targets: []target{rateAtLeast(0.9, "usual"), memoryUnder(200)},
	}, {
		name: "deadlines-idle", about: "A client with nothing to do, beside a million delayed events that are not due",
		layout:  idleLayout(),
		entries: []entry{idleBeside(deadlines, span), idleBeside(0, span).named("usual")},
		targets: []target{under(1, idleFigure())},
	}, {
		name: "due-together", about: "Delayed events that fall due together, beside publishing and draining as many",
		entries: []entry{fallingDue(usual), publishingLive(usual).named("published")},
		remark: `Both clocks start with the forwarder. For "millrace" all events are then due. For "published" a writer then` +
			"\nstarts to commit them, a thousand at a time; its CPU and memory are not counted.",
		targets: []target{rateAtLeast(1, "published"), memoryUnder(200)},
	}}
}
