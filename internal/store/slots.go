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

// Share is how much of the pool a kind of transaction may take.
type Share int

// The shares.
const (
	CommandShare    Share = iota
	BackgroundShare       // runs and handlers
)

// poolShares keeps transactions from taking a whole pool. If they did, those that also read on
// the pool would wait for each other for ever.
type poolShares struct {
	slots    [BackgroundShare + 1]slots
	handlers int
}

// newPoolShares divides a pool of limit connections. One that states no limit may wrap another
// that has one, so background work keeps to the configured size.
func newPoolShares(limit, configured int) (p poolShares) {
	size := cmp.Or(limit, configured)
	p.slots[BackgroundShare], p.handlers = make(slots, max(1, size-max(1, size/10))), max(1, size*3/5)
	if limit > 0 {
		p.slots[CommandShare] = p.slots[BackgroundShare]
	}
	return p
}

// HandlerSlots is how many transactions handlers may have open, so that slow ones starve no command.
// It reports false where transactions take turns anyway.
func (s *Store) HandlerSlots() (slots int, concurrent bool) {
	return s.shares.handlers, s.dialect.writesConcurrently()
}
