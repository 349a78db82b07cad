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
	single := shared(sized(n(100_000), n(100_000), 256))
	keyless := single
	keyless.events.keyless = true
	distant := brokerSpec{delay: 2 * time.Millisecond}

	return []workload{{
		name: "drain", about: "A backlog over many aggregates",
		entries: shared(usual).byAll(10), remark: remark,
	}, {
		name: "1-aggregate-delay", about: "A backlog in one aggregate, with 2 ms added to each broker reply",
		broker:  distant,
		entries: []entry{hot.by(millraceForward()), hot.by(releasedForward()), hot.byStock(50)}, remark: fewerForStock + "\n" + copiedOutbox,
	}, {
		name: "16kB", about: "Much larger events",
		entries: shared(sized(n(20_000), n(2_000), 16_000)).byAll(5), remark: remark,
	}, {
		name: "keyless", about: "Events with no key, and aggregates of one event",
		remark:  copiedOutbox,
		entries: append(keyless.besideUsual(usual), single.by(millraceForward()).named("single"), keyless.by(releasedForward())),
	}, {
		name: "sqlite", about: "SQLite beside PostgreSQL",
		entries: drain{events: usual.events, sqlite: true}.besideUsual(usual),
	}, {
		name: "forwarders", about: "One to three forwarders on one outbox",
		remark: copiedOutbox,
		entries: []entry{
			drain{events: usual.events, copied: true}.by(millraceForward()),
			drain{events: usual.events, copied: true, extraForwarders: 1}.by(millraceForward()).named("two"),
			drain{events: usual.events, copied: true, extraForwarders: 2}.by(millraceForward()).named("three"),
		},
	}, {
		name: "retained", about: "A table full of sent rows",
		entries: drain{events: usual.events, retained: n(5_000_000), copied: true}.besideUsual(usual),
		remark:  copiedOutbox,
	}, {
		name: "refused", about: "Other aggregates, while refused events hold up their own",
		entries: drain{events: usual.events, refused: 10, waiting: n(200_000)}.besideUsual(usual),
	}}
}
