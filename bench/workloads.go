package main

import (
	"context"
	"math"
	"time"
)

// A workload is a set of measurements that take turns on the same servers.
type workload struct {
	name, about string
	broker      brokerSpec
	layout      layout
	entries     []entry
	targets     []target
}

// An entry is one row of a workload's table.
type entry struct {
	name, about string
	measure     func(context.Context, *trial) (sample, error)
}

// workloads is the table of all that can be measured. The first is the default.
func workloads(scale float64) []workload {
	n := func(count int) int { return max(1, int(math.Round(float64(count)*scale))) }
	sized := func(count, aggregates, bytes int) drain {
		return drain{events: events{count: count, aggregates: aggregates, bytes: bytes}}
	}
	usual := sized(n(100_000), n(10_000), 256)
	small := memoryUnder(200)

	return []workload{{
		name: "drain", about: "A backlog over many aggregates",
		entries: usual.byAll(),
		targets: []target{rateAtLeast(4, "stock"), rateAtLeast(6, "stock"), small},
	}, {
		name: "delay", about: "The same, with 2 ms added to each broker reply; stock would take minutes, so it gets fewer events",
		broker:  brokerSpec{delay: 2 * time.Millisecond},
		entries: []entry{usual.by(millraceForward()), sized(n(5_000), n(500), 256).by(stock()), usual.by(ceiling())},
		targets: []target{rateAtLeast(60, "stock"), small},
	}, {
		name: "kafka", about: "The same, on Apache Kafka",
		broker:  brokerSpec{apache: true},
		entries: usual.byAll(),
		targets: []target{small},
	}, {
		name: "100-aggregates", about: "A backlog over few aggregates",
		entries: sized(n(100_000), 100, 256).byAll(),
		targets: []target{rateAtLeast(2, "stock"), small},
	}, {
		name: "1-aggregate", about: "A backlog in one aggregate",
		entries: sized(n(20_000), 1, 256).byAll(),
		targets: []target{rateAtLeast(0.9, "stock"), small},
	}, {
		name: "1kB", about: "Larger events",
		entries: sized(n(100_000), n(10_000), 1_000).byAll(),
		targets: []target{small},
	}, {
		name: "16kB", about: "Much larger events",
		entries: sized(n(20_000), n(2_000), 16_000).byAll(),
		targets: []target{small},
	}, {
		name: "900kB", about: "Memory under events near Kafka's limit",
		entries: []entry{sized(n(500), n(250), 900_000).by(millraceForward())},
		targets: []target{small},
	}, {
		name: "sqlite", about: "SQLite beside PostgreSQL",
		entries: drain{events: usual.events, sqlite: true}.besideUsual(usual),
		targets: []target{small},
	}, {
		name: "forwarders", about: "One to three forwarders on one outbox",
		entries: []entry{
			usual.by(millraceForward()),
			drain{events: usual.events, extraForwarders: 1}.by(millraceForward()).named("two"),
			drain{events: usual.events, extraForwarders: 2}.by(millraceForward()).named("three"),
		},
		targets: []target{small},
	}, {
		name: "backlog", about: "Ten times the usual backlog",
		entries: sized(n(1_000_000), n(10_000), 256).besideUsual(usual),
		targets: []target{rateAtLeast(0.8, "usual"), small},
	}, {
		name: "retained", about: "A table full of sent rows",
		entries: drain{events: usual.events, retained: n(5_000_000)}.besideUsual(usual),
		targets: []target{rateAtLeast(0.8, "usual"), small},
	}, {
		name: "refused", about: "Other aggregates, while refused events hold up their own",
		entries: drain{events: usual.events, refused: 10, waiting: n(200_000)}.besideUsual(usual),
		targets: []target{rateAtLeast(0.7, "usual"), small},
	}, {
		name: "runs", about: "Empty runs in ten times the usual queue",
		layout: runsLayout(),
		entries: []entry{
			runQueue{size: n(100_000), probes: n(1_000)}.named(millraceName),
			runQueue{size: n(10_000), probes: n(1_000)}.named("usual"),
		},
		targets: []target{rateAtLeast(0.8, "usual")},
	}}
}

func (e entry) named(name string) entry {
	e.name = name
	return e
}
