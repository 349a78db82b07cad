package main

import (
	"context"
	"errors"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
)

// routable is what the release's client lacks. This program must compile against that too.
type routable interface {
	Subscriber(consumer string, opts ...millrace.HandlerOption) (message.Subscriber, error)
	InboxPlugin() message.RouterPlugin
}

// route is handle under a Watermill router, with the inbox as its only middleware.
func (s service) route(ctx context.Context, client *millrace.Client) error {
	routed, ok := any(client).(routable)
	if !ok {
		return errors.New("this build of Millrace has no subscriber")
	}
	subscriber, err := routed.Subscriber(s.name)
	if err != nil {
		return err
	}
	router := message.NewDefaultRouter(watermill.NewStdLogger(false, false))
	router.AddPlugin(routed.InboxPlugin())
	router.AddConsumerHandler(s.name, s.topic, subscriber, func(msg *message.Message) error {
		tx, _ := millrace.TxFrom(msg.Context())
		return s.effect.apply(msg.Context(), tx, millrace.Event{ID: msg.UUID, Key: msg.Metadata["partitionkey"], Payload: msg.Payload})
	})
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return router.Run(ctx) })
	both.Go(func() error { return client.Run(ctx) })
	return both.Wait()
}
