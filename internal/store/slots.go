package store

import "context"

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

// poolShares keeps transactions from taking a whole pool. If they did, those that also read on
// the pool would wait for each other for ever, and slow handlers would starve commands.
type poolShares struct{ all, handlers slots }

func newPoolShares(pool int) poolShares {
	if pool == 0 {
		return poolShares{}
	}
	return poolShares{all: make(slots, max(1, pool-max(1, pool/10))), handlers: make(slots, max(1, pool*3/5))}
}

func (p poolShares) take(ctx context.Context, handler bool) (release func(), err error) {
	var share slots
	if handler {
		share = p.handlers
	}
	releaseShare, err := share.take(ctx)
	if err != nil {
		return nil, err
	}
	releaseAll, err := p.all.take(ctx)
	if err != nil {
		releaseShare()
		return nil, err
	}
	return func() {
		releaseAll()
		releaseShare()
	}, nil
}
