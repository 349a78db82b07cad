package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

const pollInterval = 200 * time.Millisecond

var errNotYet = errors.New("not yet")

func hold(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// await calls check until it returns nil, and fails with its last error once patience has run out.
func await(ctx context.Context, what string, check func() error) error {
	for deadline := time.Now().Add(patience); ; hold(ctx, pollInterval) {
		err := check()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("waiting for %s: %w", what, errors.Join(context.Cause(ctx), err))
		}
	}
}

// awaitEmpty waits until nothing is left, and gives up only when what is left stops shrinking.
func awaitEmpty(ctx context.Context, what string, count func() (int64, error)) error {
	for least := int64(math.MaxInt64); ; hold(ctx, pollInterval) {
		err := await(ctx, what, func() error {
			left, err := count()
			if err != nil {
				return err
			}
			if left >= least {
				return fmt.Errorf("%d left", left)
			}
			least = left
			return nil
		})
		if err != nil || least <= 0 {
			return err
		}
	}
}

func expect(ok bool) error {
	if !ok {
		return errNotYet
	}
	return nil
}

// awaitRise returns how far a counter has risen above before, once it has.
func awaitRise(ctx context.Context, counter func() int, before int) (int, error) {
	err := await(ctx, "the fault to fire", func() error { return expect(counter() > before) })
	return counter() - before, err
}
