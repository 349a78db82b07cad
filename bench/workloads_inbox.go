package main

import (
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// These are Handle, and a handler under a router, with inbox.batch at 100.
const (
	batchedName       = "batch-100"
	routerBatchedName = "router-batch-100"
)

// inboxWorkloads measure a consumer, apart from the forwarder. All are on Apache Kafka, whose limits on a fetch kfake lacks.
func inboxWorkloads(n scaled) []workload {
	const serial = "one-at-a-time"
	apache := brokerSpec{apache: true}
	sized := func(count, aggregates, bytes int) events {
		return events{count: max(4, n(count)), aggregates: max(2, n(aggregates)), bytes: bytes}
	}
	usual := func(count int) backlog { return backlog{events: sized(count, 2_000, 256)} }
	slow := func(name string, count int, settings string) entry {
		return inbox(name, backlog{events: sized(count, 320, 256), partitions: 1},
			consumer{style: styleHandle, inbox: settings, connections: 64, delay: 100 * time.Millisecond})
	}
	large := backlog{events: sized(50_000, 2_000, 4_000)}
	compressible := sized(100_000, 10_000, 10_000)
	compressible.tenfold = true
	whole := consumer{style: styleHandleBatch}
	stalled := inboxMemoryLayout(fmt.Sprintf("The handlers first hang for %s, so that every buffer fills.", bufferFill))

	return []workload{{
		name: "inbox", about: "A backlog in Kafka, beside the release and a hand-written inbox",
		broker: apache,
		layout: inboxLayout(styleByHand, stylePrepared),
		remark: `"by-hand" begins, inserts the id, applies the effect and commits, on watermill-kafka's subscriber. "prepared" keeps both` + "\n" +
			`statements prepared, as pgx does. A "release" is the same program, built against the last release.` + "\n" +
			`A "router" is the same handler under a Watermill router, on Client.Subscriber.` + "\n" +
			"Those with batches get more events, so that each runs for a few seconds.",
		entries: []entry{
			inbox(millraceName, usual(15_000), consumer{style: styleHandle}),
			inbox(styleRouter, usual(15_000), consumer{style: styleRouter}),
			inbox(releaseName, usual(15_000), consumer{style: styleHandle, released: true}),
			inbox(styleByHand, usual(15_000), consumer{style: styleByHand}),
			inbox(stylePrepared, usual(15_000), consumer{style: stylePrepared}),
			inbox(stylePgx, usual(15_000), consumer{style: stylePgx}),
			inbox(styleByHandOnPgx, usual(15_000), consumer{style: styleByHandOnPgx}),
			inbox(batchedName, usual(50_000), consumer{style: styleHandle, inbox: "batch: 100"}),
			inbox(routerBatchedName, usual(50_000), consumer{style: styleRouter, inbox: "batch: 100"}),
			inbox(styleHandleBatch, usual(120_000), whole),
		},
	}, {
		name: "distant", about: fmt.Sprintf("HandleBatch on larger events, %s from the broker", distance),
		broker: apache,
		layout: inboxLayout(styleAckOnly),
		remark: `"ack-only" is watermill-kafka's subscriber at its defaults. It has no database, and its events are only counted,` + "\n" +
			"from the first to the last.",
		entries: []entry{
			distant(millraceName, large, whole),
			distant(releaseName, large, consumer{style: styleHandleBatch, released: true}),
			distant(styleAckOnly, large, consumer{style: styleAckOnly}),
		},
	}, {
		name: "slow-handler", about: "A handler that takes 100 ms, on one partition",
		broker:  apache,
		layout:  inboxLayout(serial),
		remark:  "The concurrent one gets more events, so that each runs for a few seconds.",
		entries: []entry{slow(millraceName, 1_200, "concurrency: 32"), slow(serial, 30, "")},
	}, {
		name: "100-partitions", about: "A consumer's memory under a backlog on many partitions",
		broker:  apache,
		layout:  stalled,
		entries: []entry{stalledInbox(backlog{events: sized(200_000, 10_000, 1_000), partitions: 100}, whole)},
	}, {
		name: "zstd", about: "The same with a gigabyte that is compressed tenfold",
		broker:  apache,
		layout:  stalled,
		entries: []entry{stalledInbox(backlog{events: compressible, partitions: 100, compression: sarama.CompressionZSTD}, whole)},
	}, {
		name: "hanging", about: "A consumer's memory while a million events pass a hanging aggregate; one round",
		broker:  apache,
		once:    true,
		layout:  inboxMemoryLayout("The first event hangs, and is not parked, until all of the other aggregates have taken effect."),
		entries: []entry{hangingAggregate(backlog{events: sized(1_000_100, 10_001, 256)}, consumer{style: styleHandleBatch, inbox: "concurrency: 8, timeout: 1h"})},
	}}
}
