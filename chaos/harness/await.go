package main

import (
	"context"
	"errors"
	"fmt"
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
