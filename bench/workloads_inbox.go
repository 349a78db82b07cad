package main

import (
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// inboxWorkloads measure a consumer, apart from the forwarder.
func inboxWorkloads(n scaled) []workload {
	const batch, serial = "batch-100", "one-at-a-time"
	sized := func(count, aggregates int) events {
		return events{count: max(4, n(count)), aggregates: max(2, n(aggregates)), bytes: 256}
	}
	usual := func(count int) backlog { return backlog{events: sized(count, 2_000)} }
	slow := func(name string, count int, settings string) entry {
		return inbox(name, backlog{events: sized(count, 320), partitions: 1},
			consumer{style: styleHandle, inbox: settings, connections: 64, delay: 100 * time.Millisecond})
	}
	json := sized(10_000, 2_000)
	json.bytes, json.repetitive = 100_000, true
	whole := consumer{style: styleHandleBatch}
	stalled := inboxMemoryLayout(fmt.Sprintf("The handlers first hang for %s, so that every buffer fills.", bufferFill))
	bounded := []target{memoryUnder(300)}

	return []workload{{
		name: "inbox", about: "A backlog in Kafka, beside the release and a hand-written inbox",
		layout: inboxLayout(styleByHand, stylePrepared),
		remark: `"by-hand" begins, inserts the id, applies the effect and commits, on watermill-kafka's subscriber. "prepared" keeps that` + "\n" +
			`insert prepared. "release" is the program of "millrace", built against the release.` + "\n" +
			"Those with batches get more events, so that each runs for a few seconds.",
		entries: []entry{
			inbox(millraceName, usual(10_000), consumer{style: styleHandle}),
			inbox(releaseName, usual(10_000), consumer{style: styleHandle, released: true}),
			inbox(styleByHand, usual(10_000), consumer{style: styleByHand}),
			inbox(stylePrepared, usual(10_000), consumer{style: stylePrepared}),
			inbox(batch, usual(30_000), consumer{style: styleHandle, inbox: "batch: 100"}),
			inbox(styleHandleBatch, usual(120_000), whole),
		},
		targets: []target{
			rateOfAtLeast(millraceName, 1, releaseName), rateOfAtLeast(batch, 2.5, styleByHand), rateOfAtLeast(styleHandleBatch, 10, styleByHand),
			rateOfAtLeast(millraceName, 0.9, styleByHand), rateOfAtLeast(millraceName, 0.9, stylePrepared),
		},
	}, {
		name: "slow-handler", about: "A handler that takes 100 ms, on one partition",
		layout:  inboxLayout(serial),
		remark:  "The concurrent one gets more events, so that each runs for a few seconds.",
		entries: []entry{slow(millraceName, 1_200, "concurrency: 32"), slow(serial, 30, "")},
		targets: []target{rateAtLeast(20, serial)},
	}, {
		name: "100-partitions", about: "A consumer's memory under a backlog on many partitions",
		layout: stalled, targets: bounded,
		entries: []entry{stalledInbox(backlog{events: sized(400_000, 10_000), partitions: 100}, whole)},
	}, {
		name: "zstd", about: "The same with a gigabyte of repetitive JSON, compressed",
		layout: stalled, targets: bounded,
		entries: []entry{stalledInbox(backlog{events: json, partitions: 100, compression: sarama.CompressionZSTD}, whole)},
	}, {
		name: "hanging", about: "A consumer's memory while a million events pass a hanging aggregate; one round",
		once:   true,
		layout: inboxMemoryLayout("The first event hangs, and is not parked, until all of the other aggregates have taken effect."), targets: bounded,
		entries: []entry{hangingAggregate(backlog{events: sized(1_000_100, 10_001)}, consumer{style: styleHandleBatch, inbox: "concurrency: 8, timeout: 1h"})},
	}}
}
