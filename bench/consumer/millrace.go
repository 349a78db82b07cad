package main

import (
	"context"

	"github.com/millrace/millrace"
)

func (s service) runMillrace(ctx context.Context, consume func(context.Context, *millrace.Client) error, opts ...millrace.Option) error {
	client, err := millrace.Open(ctx, s.cfg, opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Migrate(ctx); err != nil {
		return err
	}
	return consume(ctx, client)
}

func (s service) handle(ctx context.Context, client *millrace.Client) error {
	err := client.Handle(s.name, s.topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return s.effect.apply(ctx, tx, e)
	})
	if err != nil {
		return err
	}
	return client.Run(ctx)
}

func (s service) handleBatch(ctx context.Context, client *millrace.Client) error {
	err := client.HandleBatch(s.name, s.topic, func(ctx context.Context, tx *millrace.Tx, batch []millrace.Event) error {
		return s.effect.applyAll(ctx, tx, batch)
	})
	if err != nil {
		return err
	}
	return client.Run(ctx)
}
