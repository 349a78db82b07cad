package store

import (
	"cmp"
	"context"
)

// slots is a semaphore. The nil one has no limit.
type slots chan struct{}

func (s slots) take(ctx context.Context) (release func(), err error) {
	if s == nil {
		return func() {}, nil
	}
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Share is how much of the pool a kind of transaction may take. Each lies within the one before.
type Share int

// The shares.
const (
	CommandShare Share = iota
	RunShare
	HandlerShare
	RetryShare // parked events, which may well hang
)

// poolShares keeps transactions from taking a whole pool. If they did, those that also read on
// the pool would wait for each other for ever, and slow handlers would starve commands.
type poolShares [RetryShare + 1]slots

// newPoolShares divides a pool of limit connections. One that states no limit may wrap another
// that has one, so background work keeps to the configured size.
func newPoolShares(limit, configured int) (p poolShares) {
	size := cmp.Or(limit, configured)
	most := max(1, size-max(1, size/10))
	if p[RunShare] = make(slots, most); limit > 0 {
		p[CommandShare], p[RunShare] = p[RunShare], nil
	}
	p[HandlerShare], p[RetryShare] = make(slots, max(1, size*3/5)), make(slots, max(1, size/5))
	return p
}

func (p poolShares) take(ctx context.Context, share Share) (release func(), err error) {
	inner, err := p[share].take(ctx)
	if err != nil || share == CommandShare {
		return inner, err
	}
	outer, err := p.take(ctx, share-1)
	if err != nil {
		inner()
		return nil, err
	}
	return func() {
		outer()
		inner()
	}, nil
}
