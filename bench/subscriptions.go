package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/wait"
)

const (
	// settleTime lets the transactions of the start be counted, since an idle backend reports only after ten seconds.
	settleTime = 11 * time.Second
	// idleSpan holds a whole number of each of a subscription's periods.
	idleSpan = 8 * time.Second
)

// subscriptionWorkloads measure one client, at its defaults, that handles many topics.
func subscriptionWorkloads(n scaled) []workload {
	idle := subscriptions{topics: max(2, n(50))}
	idle.events = events{count: idle.topics, aggregates: idle.topics, bytes: 256}
	large := subscriptions{topics: 8, events: events{count: max(8, n(960)), aggregates: 480, bytes: 900_000}}
	return []workload{{
		name: "50-subscriptions", about: "What a client with many idle subscriptions keeps open, and asks of its database",
		broker: brokerSpec{apache: true},
		layout: layout{
			figures: []figure{{heading: "descriptors", of: sample.openFiles}, {heading: "transactions/s", of: sample.transactionRate}, memoryFigure()},
			note:    "Each subscription had first handled an event. Transactions are the whole client's, as pg_stat_database counts them.",
		},
		entries: []entry{idle.entry(idle.stayIdle), idle.inRelease().entry(idle.inRelease().stayIdle).named(releaseName)},
	}, {
		name: "8-subscriptions", about: "A client's memory under a backlog of large events on each of its topics",
		broker:  brokerSpec{apache: true},
		layout:  inboxMemoryLayout(fmt.Sprintf("The handlers first hang for %s, so that every buffer fills.", bufferFill)),
		entries: []entry{large.entry(large.stall), large.inRelease().entry(large.inRelease().stall).named(releaseName)},
	}}
}

// subscriptions is a series of events whose aggregates are dealt out to topics, and a client that handles them all.
type subscriptions struct {
	topics   int
	events   events
	released bool
}

// subscribed is that client at work. Its handlers hang until finish, or until the gate is opened.
type subscribed struct {
	hungConsumer
	pid   string
	table effects
}

func (s subscriptions) inRelease() subscriptions {
	s.released = true
	return s
}

func (s subscriptions) entry(measure func(context.Context, subscribed) (sample, error)) entry {
	about := fmt.Sprintf("%s, on %d topics of %d partitions; HandleBatch", s.events, s.topics, partitions)
	return entry{name: millraceName, about: about, measure: func(ctx context.Context, t *trial) (sample, error) {
		client, err := s.start(ctx, t)
		if err != nil {
			return sample{}, err
		}
		return measure(ctx, client)
	}}
}

func (s subscriptions) start(ctx context.Context, t *trial) (client subscribed, err error) {
	program, err := t.programs.own(ctx, "subscriptions", s.released)
	if err != nil {
		return client, err
	}
	topics := make([]string, s.topics)
	for i := range topics {
		topics[i] = fmt.Sprintf("%s-%d", t.topic, i)
		if err := t.createTopic(ctx, topics[i], nil); err != nil {
			return client, err
		}
	}
	if err := (backlog{events: s.events}).produceTo(ctx, t, topics, 0, s.events.count); err != nil {
		return client, err
	}
	if client.table, err = t.createEffects(ctx); err != nil {
		return client, err
	}
	client.gate = filepath.Join(t.dir, "gate")
	process, err := t.launchMetered(append([]string{program, "-url", t.url, "-gate", client.gate, "-topics", strings.Join(topics, ",")}, t.kafka.addrs...))
	if err != nil {
		return client, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	line, err := process.WaitLine(ctx, regexp.MustCompile(`^process (\d+)$`))
	if err != nil {
		return client, fmt.Errorf("%w\n%s", err, process.Output())
	}
	client.fleet, client.pid = fleet{process}, line[1]
	return client, nil
}

func (s subscriptions) stall(ctx context.Context, client subscribed) (sample, error) {
	err := client.await(ctx, s.topics, func() (joined int, err error) {
		err = client.table.db.QueryRowContext(ctx, `SELECT count(DISTINCT topic) FROM millrace_positions`).Scan(&joined)
		return joined, err
	})
	if err != nil {
		return sample{}, err
	}
	wait.Sleep(ctx, bufferFill)
	return client.finish(ctx, client.table, s.events)
}

func (s subscriptions) stayIdle(ctx context.Context, client subscribed) (sample, error) {
	if err := client.open(); err != nil {
		return sample{}, err
	}
	if _, err := client.table.await(ctx, client, s.events.count); err != nil {
		return sample{}, err
	}
	var transactions [2]int
	for i, rest := range []time.Duration{settleTime, idleSpan} {
		wait.Sleep(ctx, rest)
		const ended = `SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()`
		if err := client.table.db.QueryRowContext(ctx, ended).Scan(&transactions[i]); err != nil {
			return sample{}, err
		}
	}
	open, err := os.ReadDir(filepath.Join("/proc", client.pid, "fd"))
	if err != nil {
		return sample{}, fmt.Errorf("count descriptors, which needs Linux: %w", err)
	}
	measured, err := finishConsuming(ctx, client.fleet, client.table, s.events)
	measured.descriptors, measured.transactions, measured.elapsed = len(open), transactions[1]-transactions[0], idleSpan
	return measured, err
}
