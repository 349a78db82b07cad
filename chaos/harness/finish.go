package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// finish follows a failed round too, so that the checker can tell what is lost from what was waiting.
func (r *run) finish(ctx context.Context) error {
	restErr := r.restWriters(ctx)
	if err := r.drain(ctx); err != nil {
		return errors.Join(restErr, fmt.Errorf("the drain was cut short, so what counts as lost may only be waiting: %w", err))
	}
	return errors.Join(restErr, r.checkDropped(ctx), r.sampleIdle(ctx), r.fleet.stopAll(ctx, roles()...))
}

// restWriters ends the writing but not the processes, whose idle usage is still to be sampled.
func (r *run) restWriters(ctx context.Context) (err error) {
	for _, m := range r.fleet.running(writer) {
		if restErr := m.spring(ctx, "rest", syscall.SIGUSR2); restErr != nil {
			m.kill()
			err = errors.Join(err, restErr)
		}
	}
	return err
}

func (r *run) sampleIdle(ctx context.Context) error {
	members := r.fleet.running(roles()...)
	taken := func(m *member) int { return len(samplesOf(m.Stdout())[0]) }
	for _, m := range members {
		m.busySamples = taken(m)
	}
	for _, m := range members {
		err := await(ctx, fmt.Sprint(m, " to report its idle usage"), func() error { return expect(taken(m) >= m.busySamples+idleSamples) })
		if err != nil {
			return err
		}
	}
	return nil
}
