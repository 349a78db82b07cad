package main

import "time"

func drainWorkloads(n scaled) []workload {
	sized := func(count, aggregates, bytes int) drain {
		return drain{events: events{count: count, aggregates: aggregates, bytes: bytes}}
	}
	usual := sized(n(100_000), n(10_000), 256)
	shared := func(d drain) drain {
		d.copied = true
		return d
	}
	const remark = besidePeers + "\nAll but stock start from a copy of one database that was loaded once."
	hot := shared(sized(n(50_000), 1, 256))
	distant := brokerSpec{delay: 2 * time.Millisecond}
	small := memoryUnder(200)

	return []workload{{
		name: "drain", about: "A backlog over many aggregates",
		entries: shared(usual).byAll(10), remark: remark,
		targets: besideRelease(rateAtLeast(0.75, bareName), rateAtLeast(6, stockName), small),
	}, {
		name: "delay", about: "A backlog, with 2 ms added to each broker reply",
		broker:  distant,
		entries: shared(usual).byAll(100), remark: remark,
		targets: besideRelease(rateAtLeast(60, stockName), small),
	}, {
		name: "100-aggregates", about: "A backlog over few aggregates",
		entries: shared(sized(n(100_000), 100, 256)).byAll(10), remark: remark,
		targets: besideRelease(rateAtLeast(2, stockName), small),
	}, {
		name: "1-aggregate", about: "A backlog in one aggregate",
		entries: shared(sized(n(20_000), 1, 256)).byAll(2), remark: remark,
		targets: besideRelease(rateAtLeast(0.9, stockName), small),
	}, {
		name: "1-aggregate-delay", about: "A backlog in one aggregate, with 2 ms added to each broker reply",
		broker:  distant,
		entries: []entry{hot.by(millraceForward()), hot.byStock(50)}, remark: fewerForStock + "\n" + copiedOutbox,
		targets: []target{rateAtLeast(25, stockName), small},
	}, {
		name: "1kB", about: "Larger events",
		entries: shared(sized(n(100_000), n(10_000), 1_000)).byAll(10), remark: remark,
		targets: besideRelease(small),
	}, {
		name: "16kB", about: "Much larger events",
		entries: shared(sized(n(20_000), n(2_000), 16_000)).byAll(5), remark: remark,
		targets: besideRelease(small),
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
