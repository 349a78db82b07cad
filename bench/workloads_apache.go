package main

// forwardName is `millrace forward`, where millraceName forwards from the process that commits.
const forwardName = "forward"

func apacheWorkloads(n scaled) []workload {
	const eager = "debezium-eager"
	apache := brokerSpec{apache: true}
	outbox := drain{events: events{count: n(100_000), aggregates: n(10_000), bytes: 256}, flyingStart: true}
	hot := drain{events: events{count: n(100_000), aggregates: 1, bytes: 256}, flyingStart: true}
	const flying = "Each rate is that of the last three quarters, so nobody's start counts.\nDebezium's JVM is warm. It reads a table with no trigger, whose rows nothing marks as sent."
	const senders = `"release" is the release's "millrace forward". "debezium-plain" polls 1 ms and does not linger, on a table` + "\n" +
		"with no trigger, whose rows nothing marks. Every writer keeps its insert prepared."
	seconds := func(count int) int { return max(10, n(count*liveRate)) }
	steady := live{untimed: seconds(6), timed: seconds(10)}
	// At the full rate two services, two databases and a broker would overload two cores.
	toEffect := live{untimed: seconds(2) / 4, timed: seconds(8) / 4, interval: 4 * liveInterval, toEffect: true}
	toBatchedEffect := toEffect
	toBatchedEffect.batch = 100
	light := live{untimed: seconds(4) / 4, timed: seconds(8) / 4, interval: 4 * liveInterval}
	growth := figure{heading: "backlog growth", of: sample.growth}

	return []workload{{
		name: "kafka", about: "A backlog, on Apache Kafka",
		broker: apache, logical: true,
		remark:  besidePeers + "\n" + flying,
		entries: append(outbox.byAll(10), outbox.by(plainDebezium(10, 5)).named(debeziumName)),
	}, {
		name: "kafka-1-aggregate", about: "A backlog in one aggregate, on Apache Kafka",
		broker: apache, logical: true, remark: flying,
		entries: []entry{hot.by(millraceForward()), hot.by(plainDebezium(10, 5)).named(debeziumName)},
	}, {
		name: "latency", about: "Commit to Kafka at 1,000 events/s",
		broker: apache, logical: true,
		layout: liveLayout("A delay is from just before the commit until a consumer has the record.\n" +
			`"millrace" forwards from the process that commits, and "forward" is "millrace forward".` + "\n" +
			`"debezium" polls and lingers 5 ms, and "debezium-eager" 1 and 0.`),
		remark: senders,
		entries: []entry{
			steady.by(millraceEmbedded()), steady.by(millraceForward()).named(forwardName), steady.by(stock()),
			steady.by(debezium(5, 5)), steady.by(debezium(1, 0)).named(eager), steady.by(plainDebezium(1, 0)), steady.by(releasedForward()),
		},
	}, {
		name: "light-latency", about: "Commit to Kafka at 250 events/s, which leaves two cores some room",
		broker: apache, logical: true,
		layout: liveLayout("A delay is from just before the commit until a consumer has the record."),
		entries: []entry{
			light.by(millraceEmbedded()), light.by(millraceForward()).named(forwardName), light.by(stock()),
			light.by(debezium(1, 0)), light.by(plainDebezium(1, 0)), light.by(releasedForward()),
		},
		remark: senders,
	}, {
		name: "effect", about: "Commit to effect in another service at 250 events/s",
		broker: apache,
		layout: liveLayout("A delay is from just before the commit until a handler has committed to another database.\n" +
			"Both services are in the benchmark's process, and the one that commits forwards.\n" +
			`"batch-100" has the same handler, with inbox.batch at 100.`),
		entries: []entry{toEffect.by(millraceEmbedded()), toBatchedEffect.by(millraceEmbedded()).named(batchedName)},
	}, {
		name: "pipeline", about: "A backlog from one service's outbox to another's effect, on Apache Kafka",
		broker: apache,
		layout: pipelineLayout(), remark: "Stock gets fewer events, so that each runs for a few seconds.",
		entries: []entry{
			pipeline(events{count: n(80_000), aggregates: n(2_000), bytes: 256}, millraceForward(), consumer{style: styleHandleBatch}),
			pipeline(events{count: n(8_000), aggregates: n(2_000), bytes: 256}, stock(), consumer{style: styleByHand}),
			pipeline(events{count: n(8_000), aggregates: n(2_000), bytes: 256}, stock(), consumer{style: stylePrepared}).named("stock-prepared"),
		},
	}, {
		name: "snapshot", about: "An old snapshot held for 5 minutes at 1,000 events/s; one round",
		broker: apache, once: true,
		layout: liveLayout("A delay is from just before the commit until a consumer has the record. \"usual\" holds no snapshot.\n"+
			"Growth is the median count of events on their way in the timed part, less that in as long a part at the start.", growth),
		entries: []entry{
			live{untimed: seconds(240), timed: seconds(60), snapshot: true}.by(millraceEmbedded()),
			live{untimed: seconds(30), timed: seconds(30)}.by(millraceEmbedded()).named("usual"),
		},
	}}
}
