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

func (s service) handleBatch(client *millrace.Client) error {
	return client.HandleBatch(s.name, s.topic, func(ctx context.Context, tx *millrace.Tx, batch []millrace.Event) error {
		return s.effect.applyAll(ctx, tx, batch)
	})
}
