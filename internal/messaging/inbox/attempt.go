package inbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

var errReturnedMessages = fmt.Errorf("%w: the handler returned messages, which would leave after the commit and could be lost: "+
	"publish them through millrace.TxFrom(msg.Context())", messaging.ErrPermanent)

var errSilentDatabase = fmt.Errorf("%w: it gave no connection, lock or answer in twice inbox.timeout", store.ErrUnavailable)

type applyFunc func(store.Delivery) error

// result is how one transaction went.
type result struct {
	err       error
	handled   bool // the handler was called
	cancelled bool // by a shutdown or a rebalance, as far as we can tell
}

// longestHold stays under the most that PostgreSQL accepts, 2^31 milliseconds.
const longestHold = 24 * 24 * time.Hour

// hold is how long the database lets a frozen process keep an aggregate's lock.
func (in *Inbox) hold() time.Duration { return min(in.Config.Timeout, longestHold) + 2*time.Second }

// attempt runs body in a transaction. The handler's time limit starts only when body
// applies an event, since waiting for a lock is not the event's fault.
func (in *Inbox) attempt(ctx context.Context, share store.Share, handler message.HandlerFunc, body func(context.Context, *store.Tx, applyFunc) error) (r result) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// One hold to get the lock and one to use it. Only a silent database needs more.
	defer time.AfterFunc(2*in.hold(), func() { cancel(errSilentDatabase) }).Stop()
	r.err = in.Store.Transact(ctx, store.TxOptions{Name: "handler " + in.Consumer + " of " + in.Topic, Share: share}, func(tx *store.Tx) error {
		r.handled = false
		if err := tx.RequireSchema(ctx); err != nil {
			return err
		}
		return body(ctx, tx, func(d store.Delivery) error {
			r.handled = true
			defer time.AfterFunc(in.Config.Timeout, func() {
				cancel(fmt.Errorf("the handler passed its time limit of %s: %w", in.Config.Timeout, context.DeadlineExceeded))
			}).Stop()
			return in.call(ctx, tx, handler, d)
		})
	})
	switch cause := context.Cause(ctx); {
	case r.err == nil, cause == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.err = fmt.Errorf("the message's own deadline passed, as under Watermill's Timeout: %w", ctx.Err())
	case errors.Is(cause, context.DeadlineExceeded), errors.Is(cause, errSilentDatabase):
		r.err = cause
	default:
		r.cancelled = true
	}
	return r
}

func (in *Inbox) call(ctx context.Context, tx *store.Tx, handler message.HandlerFunc, d store.Delivery) (err error) {
	ctx, span := in.Telemetry.Tracer.Start(telemetry.Extract(ctx, d.Headers), "process "+in.Topic, trace.WithSpanKind(trace.SpanKindConsumer))
	if span.IsRecording() {
		span.SetAttributes(attribute.String("messaging.destination.name", in.Topic),
			attribute.String("messaging.consumer.group.name", messaging.GroupID(in.Subscription)), attribute.String("messaging.message.id", d.Label()))
	}
	started := time.Now()
	defer func() {
		in.Telemetry.Metrics.HandlerSeconds.WithLabelValues(in.Consumer, in.Topic).Observe(time.Since(started).Seconds())
		telemetry.End(span, err)
	}()
	return wait.Call(ctx, func(ctx context.Context) error {
		e := messaging.DeliveredEvent(in.Topic, d)
		msg := messaging.DeliveredMessage(e, d)
		msg.SetContext(in.Enter(ctx, tx, e))
		switch returned, err := handler(msg); {
		case err != nil:
			return err
		case len(returned) > 0:
			return errReturnedMessages
		case !msg.Ack():
			return errors.New("the handler nacked the message")
		}
		return nil
	})
}
