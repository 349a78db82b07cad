package main

import (
	"context"
	"math"
	"slices"
)

// A workload is a set of measurements that take turns on the same servers.
type workload struct {
	name, about string
	broker      brokerSpec
	logical     bool // wal_level, which Debezium needs and all entries then share
	once        bool // too long for more than one round
	layout      layout
	remark      string // added to the layout's note
	entries     []entry
}

// An entry is one row of a workload's table.
type entry struct {
	name, about string
	measure     func(context.Context, *trial) (sample, error)
}

// scaled applies -scale to a count.
type scaled func(count int) int

const (
	fewerForStock = `Stock gets fewer events. It sends them one at a time, so the count does not set its rate.`
	besidePeers   = fewerForStock + "\n" + `"release" is the release's "millrace forward". "bare" reads, produces a batch and marks it as sent.` +
		"\nBoth work on Millrace's outbox."
	copiedOutbox = "Each round starts from a copy of a database that was loaded once."
)

// workloads is the table of all that can be measured. The first is the default.
// Those on Apache Kafka stand together, so that it starts once.
func workloads(scale float64, inboxRows int) []workload {
	n := func(count int) int { return max(1, int(math.Round(float64(count)*scale))) }
	return slices.Concat(drainWorkloads(n), troubleWorkloads(n), apacheWorkloads(n), inboxWorkloads(n), subscriptionWorkloads(n), largeInboxWorkloads(n, inboxRows),
		serviceWorkloads(n), riverWorkloads(n), delayedWorkloads(n), searchWorkloads(n), pgxWorkloads(n))
}

func (e entry) named(name string) entry {
	e.name = name
	return e
}
