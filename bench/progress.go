package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	watchInterval = 10 * time.Millisecond
	patience      = time.Minute
)

var errStuck = errors.New("stuck")

// awaitProgress returns once progress reaches goal, and fails if it stalls.
func awaitProgress(ctx context.Context, goal int, progress func() (int, error)) error {
	best, advanced := 0, time.Now()
	for ctx.Err() == nil {
		reached, err := progress()
		if err != nil || reached >= goal {
			return err
		}
		if reached > best {
			best, advanced = reached, time.Now()
		}
		if time.Since(advanced) > patience {
			return fmt.Errorf("%w at %d of %d for %s", errStuck, reached, goal, patience)
		}
		time.Sleep(watchInterval)
	}
	return ctx.Err()
}
