package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/testkit/netfault"
)

const (
	refusedShare  = 0.7
	lostAckShare  = 0.3
	resetsInARow  = 4
	resetInterval = 500 * time.Millisecond
	// pastLease has a silence outlast the lease.
	pastLease = freezeTime - faultTime
)

// A toggle is a fault that is switched on and off, and counts what it has hit.
type toggle struct {
	set   func(s *strike, on bool)
	count func(k *kafka) int
	unit  string
	extra time.Duration // how long it lasts beyond faultTime
}

func (t toggle) fault(name string, needs part) fault {
	return fault{name: name, lane: kafkaLane, needs: needs, length: faultTime + t.extra, inject: func(ctx context.Context, s *strike) (string, error) {
		count := func() int { return t.count(s.kafka) }
		before := count()
		t.set(s, true)
		defer t.set(s, false)
		s.outage(ctx, s.kafka.proxies...)
		hold(ctx, t.extra)
		hits, err := awaitRise(ctx, count, before)
		return fmt.Sprint(hits, " ", t.unit), err
	}}
}

func share(on bool, fraction float64) float64 {
	if on {
		return fraction
	}
	return 0
}

func total(proxies []*netfault.Proxy) (sum netfault.Counts) {
	for _, p := range proxies {
		c := p.Counts()
		sum.Attempts, sum.Silenced, sum.Resets = sum.Attempts+c.Attempts, sum.Silenced+c.Silenced, sum.Resets+c.Resets
	}
	return sum
}

// wireFaults strike between the processes and Apache Kafka.
func wireFaults() []fault {
	return []fault{
		toggle{
			set: func(s *strike, on bool) {
				for _, p := range s.kafka.proxies {
					p.Silence(on)
				}
			},
			count: func(k *kafka) int { return total(k.proxies).Silenced }, unit: "messages held on open connections", extra: pastLease,
		}.fault("kafka-silence", apache),
		toggle{
			set:   func(s *strike, on bool) { s.kafka.refuse(share(on, refusedShare), s.pick) },
			count: func(k *kafka) int { return k.cluster.Faults().Refused }, unit: "produce requests refused",
		}.fault("kafka-refusal", apache),
		toggle{
			set:   func(s *strike, on bool) { s.kafka.cluster.LoseAcks(share(on, lostAckShare), s.pick) },
			count: func(k *kafka) int { return k.cluster.Faults().LostAcks }, unit: "acknowledgements lost",
		}.fault("kafka-lost-acks", apache),
		{name: "kafka-resets", lane: kafkaLane, needs: apache, length: resetsInARow * resetInterval, inject: resetConnections},
	}
}

func resetConnections(ctx context.Context, s *strike) (string, error) {
	before := total(s.kafka.proxies).Resets
	reset := func() int {
		for _, p := range s.kafka.proxies {
			p.Reset()
		}
		return total(s.kafka.proxies).Resets
	}
	for range resetsInARow {
		reset()
		hold(ctx, resetInterval)
	}
	hits, err := awaitRise(ctx, reset, before)
	return fmt.Sprint(hits, " connections reset"), err
}

func embeddedFaults() []fault {
	return []fault{
		toggle{
			set:   func(s *strike, on bool) { s.kafka.embedded.Silence(on) },
			count: func(k *kafka) int { return k.embedded.Faults().Silenced }, unit: "replies held on open connections", extra: pastLease,
		}.fault("broker-silence", embedded),
		toggle{
			set:   func(s *strike, on bool) { s.kafka.refuse(share(on, refusedShare), s.pick) },
			count: func(k *kafka) int { return k.embedded.Faults().Refused }, unit: "produce requests refused",
		}.fault("broker-refusal", embedded),
		toggle{
			set:   func(s *strike, on bool) { s.kafka.embedded.LoseAcks(share(on, lostAckShare), s.pick) },
			count: func(k *kafka) int { return k.embedded.Faults().LostAcks }, unit: "acknowledgements lost",
		}.fault("broker-lost-acks", embedded),
		{name: "broker-down", lane: kafkaLane, needs: embedded, length: faultTime, inject: stopBroker},
	}
}

func stopBroker(ctx context.Context, s *strike) (string, error) {
	count := func() int { return s.kafka.embedded.Faults().Dropped }
	before := count()
	s.kafka.embedded.Stop()
	s.outage(ctx)
	dropped, err := awaitRise(ctx, count, before)
	return fmt.Sprint(dropped, " connections dropped"), errors.Join(err, s.kafka.embedded.Resume())
}
