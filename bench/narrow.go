package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// narrow is a drain through a link of limited bandwidth, where repeats are counted.
type narrow struct {
	events         events
	bytesPerSecond float64
	lease          time.Duration
}

func narrowLayout() layout {
	return layout{
		figures: []figure{
			{heading: drainRate, of: sample.rate},
			{heading: "repeated records", of: func(s sample) float64 { return float64(s.repeats) }},
			{heading: "unsent", of: func(s sample) float64 { return float64(s.unsent) }},
		},
		note: "The rate counts each event once. A round ends after a lease and twice the time that the link needs, and what\n" +
			"has not arrived is unsent. Apart from repeats, what arrived was unchanged and in order.",
	}
}

func (n narrow) entry() entry {
	about := fmt.Sprintf("%s, %g MB/s, forwarder.lease %s", n.events, n.bytesPerSecond/1e6, n.lease)
	return entry{name: millraceName, about: about, measure: n.measure}
}

func (n narrow) measure(ctx context.Context, t *trial) (sample, error) {
	c := millraceForward()
	if err := (drain{events: n.events}).prepare(ctx, t, c); err != nil {
		return sample{}, fmt.Errorf("prepare: %w", err)
	}
	link, err := startSlowLink(t, &slowLink{bytesPerSecond: n.bytesPerSecond})
	if err != nil {
		return sample{}, err
	}
	c.command = func(t *trial, instance int) ([]string, error) {
		return millraceCommandWith(t, instance, []string{link.proxy.Addr()}, fmt.Sprint("lease: ", n.lease))
	}
	s, err := n.forward(ctx, t, c)
	if err != nil {
		return s, err
	}
	if carried := link.carried.Load(); carried < int64(s.events*n.events.bytes) {
		return s, fmt.Errorf("the forwarder went round the link, which carried only %d bytes", carried)
	}
	judge := newChecker(n.events)
	err = t.kafka.read(ctx, t.topic, func(r record) error {
		err := judge.see(r)
		if errors.Is(err, errRepeated) {
			s.repeats++
			return nil
		}
		return err
	})
	return s, err
}

func (n narrow) forward(ctx context.Context, t *trial, c contender) (sample, error) {
	var distinct atomic.Int64
	arrived := make([]atomic.Bool, n.events.count)
	err := tail(ctx, t, func(r record) {
		if number, ok := n.events.numberOf(r.id); ok && !arrived[number].Swap(true) {
			distinct.Add(1)
		}
	})
	if err != nil {
		return sample{}, err
	}
	forwarder, err := launch(ctx, t, c, 1)
	if err != nil {
		return sample{}, err
	}
	limited, cancel := context.WithTimeout(ctx, n.lease+2*timeToCarry(n.events.count*n.events.bytes, n.bytesPerSecond))
	defer cancel()
	err = forwarder.await(limited, n.events.count, func() (int, error) { return int(distinct.Load()), nil })
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return sample{}, err
	}
	ended, sent := time.Now(), int(distinct.Load())
	used, err := forwarder.stop(ctx)
	return sample{events: sent, unsent: n.events.count - sent, elapsed: ended.Sub(used.Started)}, err
}
