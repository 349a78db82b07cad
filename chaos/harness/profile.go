package main

import (
	"fmt"
	"slices"
	"strings"
)

// A part is something that a profile has and a fault may need.
type part uint

const (
	postgres part = 1 << iota
	standby
	pgBouncer
	sqlite
	apache
	embedded
)

// A profile is a set of servers, and the programs that play the roles.
type profile struct {
	name, about string
	parts       part
	usual       []string          // its faults unless others are asked for; none means all that apply
	standIns    map[string]string // a control's programs, by the role that they replace
	stock       bool              // the outbox is watermill-sql's
	attended    bool              // only an operator retries a parked event
}

func (p profile) has(parts part) bool { return p.parts&parts == parts }

// setsDeadlines is false for a control, which could not set them or would not consume them.
func (p profile) setsDeadlines() bool { return len(p.standIns) == 0 }

func profiles() []profile {
	return []profile{
		{name: "full", about: "three Apache Kafka brokers, PostgreSQL with a synchronous standby", parts: apache | postgres | standby},
		{name: "busy", about: "the embedded broker, one PostgreSQL", parts: embedded | postgres},
		{
			name: "replicated", about: "the embedded broker, PostgreSQL with a synchronous standby", parts: embedded | postgres | standby,
		},
		{
			name: "pgbouncer", about: "the embedded broker, PostgreSQL behind PgBouncer in transaction mode", parts: embedded | postgres | standby | pgBouncer,
			usual: []string{
				"postgres-crash", "postgres-backends-terminated", "postgres-commit-reply-lost", "postgres-connections-exhausted", "postgres-failover",
				"postgres-switchover", "postgres-standby-stall", "postgres-restart-behind-pause",
				"forwarder-kill", "consumer-frozen-in-transaction", "worker-frozen-in-transaction", "broker-lost-acks",
			},
		},
		{
			name: "light", about: "the embedded broker, SQLite", parts: embedded | sqlite,
			usual: []string{
				"sqlite-disk-full", "sqlite-write-lock-held", "broker-down", "broker-silence", "broker-lost-acks", "broker-refusal",
				"writer-kill-after-commit", "forwarder-kill", "consumer-kill", "worker-kill", "events-parked", "offsets-out-of-range",
			},
		},
		{
			name: "attended", about: "the embedded broker, one PostgreSQL, and no retries of parked events but an operator's", parts: embedded | postgres,
			attended: true, usual: []string{"events-parked", "broker-lost-acks", "consumer-kill"},
		},
		{
			name: "save-then-publish", about: "a control: writers commit, then publish", parts: embedded | postgres,
			usual: []string{"writer-kill-after-commit"}, standIns: map[string]string{writer: "save-then-publish-writer"},
		},
		{
			name: "stock", about: "a control: Watermill's forwarder and its Deduplicator", parts: embedded | postgres, stock: true,
			usual:    []string{"writer-kill-after-commit"},
			standIns: map[string]string{writer: "stock-writer", forwarder: "stock-forwarder", consumer: "stock-consumer"},
		},
		{
			name: "no-inbox", about: "a control: consumers with no inbox", parts: embedded | postgres,
			usual: []string{"broker-lost-acks"}, standIns: map[string]string{consumer: "no-inbox-consumer"},
		},
		{
			name: "requeue", about: "a control: consumers that send a failed event to the back of its topic", parts: embedded | postgres,
			usual: []string{"writer-kill-after-commit"}, standIns: map[string]string{consumer: "requeue-consumer"},
		},
	}
}

func profileNamed(name string) (profile, error) {
	var names []string
	for _, p := range profiles() {
		if p.name == name {
			return p, nil
		}
		names = append(names, p.name)
	}
	return profile{}, fmt.Errorf("no profile %q: choose from %s", name, strings.Join(names, ", "))
}

func (p profile) choose(names []string) ([]fault, error) {
	possible := slices.DeleteFunc(allFaults(), func(f fault) bool { return !p.has(f.needs) })
	if len(names) == 0 {
		names = p.usual
	}
	if len(names) == 0 {
		return possible, nil
	}
	var chosen []fault
	for _, name := range names {
		i := slices.IndexFunc(possible, func(f fault) bool { return f.name == name })
		if i < 0 {
			return nil, fmt.Errorf("the profile %s has no fault %q: choose from %v", p.name, name, possible)
		}
		chosen = append(chosen, possible[i])
	}
	return chosen, nil
}
