package main

import (
	"context"
	"errors"

	"github.com/millrace/millrace"
)

func (s service) runMillrace(ctx context.Context, subscribe func(*millrace.Client) error) error {
	client, err := millrace.Open(ctx, s.cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := errors.Join(client.Migrate(ctx), subscribe(client)); err != nil {
		return err
	}
	return client.Run(ctx)
}

func (s service) handle(client *millrace.Client) error {
	return client.Handle(s.name, s.topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return s.effect.apply(ctx, tx, e)
	})
}

// batchHandler lets this file compile against the release, which has no HandleBatch.
type batchHandler interface {
	HandleBatch(consumer, topic string, fn func(context.Context, *millrace.Tx, []millrace.Event) error, opts ...millrace.HandlerOption) error
}

func (s service) handleBatch(client *millrace.Client) error {
	batches, ok := any(client).(batchHandler)
	if !ok {
		return errors.New("this build of Millrace has no HandleBatch")
	}
	return batches.HandleBatch(s.name, s.topic, func(ctx context.Context, tx *millrace.Tx, batch []millrace.Event) error {
		return s.effect.applyAll(ctx, tx, batch)
	})
}
