package rig

import (
	"context"
	"errors"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// AsWatermillHandler is fn as a router's user would write it.
func AsWatermillHandler(fn func(context.Context, *millrace.Tx, millrace.Event) error) message.NoPublishHandlerFunc {
	return func(msg *message.Message) error {
		tx, _ := millrace.TxFrom(msg.Context())
		return fn(msg.Context(), tx, millrace.Event{ID: msg.UUID, Key: msg.Metadata["partitionkey"], Payload: msg.Payload})
	}
}

// NewRouter returns a router that has the inbox plugin.
func (r *Rig) NewRouter() *message.Router {
	router := message.NewDefaultRouter(nil)
	router.AddPlugin(r.InboxPlugin())
	return router
}

func (r *Rig) NewSubscriber(consumer string, opts ...millrace.HandlerOption) message.Subscriber {
	r.T.Helper()
	subscriber, err := r.Subscriber(consumer, opts...)
	require.NoError(r.T, err)
	return subscriber
}

// StartRouter runs router until stop, or the end of the test. It returns once the handlers have subscribed.
func (r *Rig) StartRouter(router *message.Router) (stop func()) {
	r.T.Helper()
	ended := make(chan error, 1)
	go func() { ended <- router.Run(context.Background()) }()
	select {
	case err := <-ended:
		require.FailNow(r.T, "the router did not start", "%v", err)
	case <-router.Running():
	}
	stop = sync.OnceFunc(func() {
		assert.NoError(r.T, router.Close())
		assert.NoError(r.T, Receive(r.T, ended))
	})
	r.T.Cleanup(stop)
	return stop
}

// RouteLoans is HandleLoans in a router of its own, which starts at once and needs no Run.
func (r *Rig) RouteLoans(fn func(context.Context, *millrace.Tx, millrace.Event) error, opts ...millrace.HandlerOption) (stop func()) {
	r.T.Helper()
	router := r.NewRouter()
	router.AddConsumerHandler("ledger", Loans, r.NewSubscriber("ledger", opts...), AsWatermillHandler(fn))
	return r.StartRouter(router)
}

// Feed is a subscriber whose messages the test hands in.
type Feed chan *message.Message

// FeedLoans is RouteLoans with a feed in place of Kafka.
func (r *Rig) FeedLoans(fn func(context.Context, *millrace.Tx, millrace.Event) error, opts ...millrace.HandlerOption) Feed {
	r.T.Helper()
	feed := make(Feed)
	r.RouteLoans(fn, append(opts, millrace.HandlerSource(feed))...)
	return feed
}

func (f Feed) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	messages := make(chan *message.Message)
	go func() {
		defer close(messages)
		for {
			select {
			case msg := <-f:
				messages <- msg
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages, nil
}

func (Feed) Close() error { return nil }

var ErrNacked = errors.New("the message was nacked")

// Deliver hands in a message whose id is its value, and waits for its ack.
func (f Feed) Deliver(ctx context.Context, key, value string) error {
	msg := message.NewMessage(value, []byte(value))
	msg.Metadata["partitionkey"] = key
	return f.Hand(ctx, msg)
}

// Hand hands in msg, and waits for its ack.
func (f Feed) Hand(ctx context.Context, msg *message.Message) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	select {
	case f <- msg:
	case <-ctx.Done():
	}
	select {
	case <-msg.Acked():
		return nil
	case <-msg.Nacked():
		return ErrNacked
	case <-ctx.Done():
		return ctx.Err()
	}
}
