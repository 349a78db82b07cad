package main

import (
	"context"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
)

// routerTimeout is below the harness's inbox.timeout, so that it is the limit that a fault meets first.
const routerTimeout = time.Second

// consumeUnderRouter works as a Watermill service does. A lone event gets a transaction for each of
// Retry's calls, and one in a batch passes the middleware inside the shared transaction.
func (p *process) consumeUnderRouter(ctx context.Context, l *ledger) error {
	// The handlers fail on purpose, and the router would log each failure.
	router := message.NewDefaultRouter(watermill.NopLogger{})
	router.AddPlugin(p.client.InboxPlugin())
	retry := middleware.Retry{MaxRetries: 2, InitialInterval: 5 * time.Millisecond, MaxInterval: 10 * time.Millisecond, Multiplier: 2, ResetContextOnRetry: true}
	router.AddMiddleware(retry.Middleware, middleware.Timeout(routerTimeout))

	postings, postingsErr := p.client.Subscriber(consumerName, millrace.HandlerConcurrency(concurrency), millrace.HandlerBatch(batch))
	receipts, receiptsErr := p.client.Subscriber(auditorName, millrace.HandlerConcurrency(concurrency))
	if err := errors.Join(postingsErr, receiptsErr); err != nil {
		return err
	}
	outbox := p.client.Publisher(func(_ string, msg *message.Message) (string, error) { return msg.Metadata[keyMetadata], nil })
	router.AddHandler(consumerName, topic, postings, receiptTopic, outbox, l.handleMessage)
	router.AddConsumerHandler(auditorName, receiptTopic, receipts, func(msg *message.Message) error {
		tx, e := unpack(msg)
		return audit(msg.Context(), tx, e)
	})

	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return router.Run(ctx) })
	both.Go(func() error { return p.run(ctx) })
	return both.Wait()
}

// handleMessage is handle for a router. It returns its receipt even when it fails.
func (l *ledger) handleMessage(msg *message.Message) (returned []*message.Message, err error) {
	tx, e := unpack(msg)
	receipt, due := receiptFor(e)
	if due {
		out := message.NewMessage(receipt.ID, receipt.Payload)
		out.Metadata = message.Metadata{keyMetadata: receipt.Key, "type": receipt.Type}
		returned = append(returned, out)
	}
	return returned, l.apply(msg.Context(), tx, e, receipt.ID)
}

func unpack(msg *message.Message) (*millrace.Tx, millrace.Event) {
	tx, _ := millrace.TxFrom(msg.Context())
	return tx, millrace.Event{ID: msg.UUID, Key: msg.Metadata[keyMetadata], Payload: msg.Payload}
}
