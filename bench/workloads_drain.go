package main

import "time"

func drainWorkloads(n scaled) []workload {
	sized := func(count, aggregates, bytes int) drain {
		return drain{events: events{count: count, aggregates: aggregates, bytes: bytes}}
	}
	usual := sized(n(100_000), n(10_000), 256)
	small := memoryUnder(200)

	return []workload{{
		name: "drain", about: "A backlog over many aggregates",
		entries: usual.byAll(1),
		targets: []target{rateAtLeast(6, stockName), small},
	}, {
		name: "delay", about: "A backlog, with 2 ms added to each broker reply",
		broker:  brokerSpec{delay: 2 * time.Millisecond},
		entries: usual.byAll(50), remark: fewerForStock,
		targets: []target{rateAtLeast(60, stockName), small},
	}, {
		name: "100-aggregates", about: "A backlog over few aggregates",
		entries: sized(n(100_000), 100, 256).byAll(5), remark: fewerForStock,
		targets: []target{rateAtLeast(2, stockName), small},
	}, {
		name: "1-aggregate", about: "A backlog in one aggregate",
		entries: sized(n(20_000), 1, 256).byAll(1),
		targets: []target{rateAtLeast(0.9, stockName), small},
	}, {
		name: "1kB", about: "Larger events",
		entries: sized(n(100_000), n(10_000), 1_000).byAll(5), remark: fewerForStock,
		targets: []target{small},
	}, {
		name: "16kB", about: "Much larger events",
		entries: sized(n(20_000), n(2_000), 16_000).byAll(5), remark: fewerForStock,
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
		remark: copiedOutbox,
		entries: []entry{
			drain{events: usual.events, copied: true}.by(millraceForward()),
			drain{events: usual.events, copied: true, extraForwarders: 1}.by(millraceForward()).named("two"),
			drain{events: usual.events, copied: true, extraForwarders: 2}.by(millraceForward()).named("three"),
		},
		targets: []target{small},
	}, {
		name: "backlog", about: "Ten times the usual backlog",
		entries: drain{events: sized(n(1_000_000), n(100_000), 256).events, copied: true}.besideUsual(usual),
		remark:  copiedOutbox,
		targets: []target{rateAtLeast(0.8, "usual"), small},
	}, {
		name: "retained", about: "A table full of sent rows",
		entries: drain{events: usual.events, retained: n(5_000_000), copied: true}.besideUsual(usual),
		remark:  copiedOutbox,
		targets: []target{rateAtLeast(0.8, "usual"), small},
	}, {
		name: "refused", about: "Other aggregates, while refused events hold up their own",
		entries: drain{events: usual.events, refused: 10, waiting: n(200_000)}.besideUsual(usual),
		targets: []target{rateAtLeast(0.7, "usual"), small},
	}}
}
