package main

const publishedName = "published"

func delayedWorkloads(n scaled) []workload {
	usual := drain{events: events{count: n(100_000), aggregates: n(10_000), bytes: 256}}
	deadlines := n(1_000_000)

	return []workload{{
		name: "deadlines", about: "A backlog beside a million delayed events that are not due",
		entries: drain{events: usual.events, deadlines: deadlines, copied: true}.besideUsual(usual),
		remark:  copiedOutbox,
	}, {
		name: "due-together", about: "Delayed events that fall due together, beside publishing and draining as many",
		broker:  brokerSpec{apache: true},
		entries: []entry{fallingDue(usual), publishingLive(usual).named(publishedName)},
		remark: `Both clocks start with the forwarder. For "millrace" all events are then due. For "published" a writer then` +
			"\nstarts to commit them, a thousand at a time; its CPU and memory are not counted.",
	}}
}
