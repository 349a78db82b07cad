package inbox

import (
	"cmp"
	"context"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.44.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// applyFunc gives entries to the handler, in order.
type applyFunc func(ctx context.Context, tx *store.Tx, entries []*entry) error

func (in *Inbox) applyWhole(ctx context.Context, tx *store.Tx, entries []*entry) error {
	ctx, events := messaging.DeliveredBatch(ctx, in.Topic, deliveriesOf(entries))
	return in.call(ctx, tx, nil, func(span trace.Span) { describeBatch(span, entries) }, func(ctx context.Context) error { return in.batch(ctx, events) })
}

// applyEach gives entries to apply one by one. If one may have changed a setting, no other follows it, and nothing commits.
func (in *Inbox) applyEach(apply func(context.Context, *store.Tx, *entry) error) applyFunc {
	one := func(ctx context.Context, tx *store.Tx, e *entry) error {
		if err := apply(ctx, tx, e); err != nil {
			e.most = 1 // which saves halving the batch until it is found
			return err
		}
		return context.Cause(ctx)
	}
	return func(ctx context.Context, tx *store.Tx, entries []*entry) error {
		if len(entries) == 1 {
			return one(ctx, tx, entries[0])
		}
		sharing, err := tx.Share(ctx, &messaging.Postponed{})
		if err != nil {
			return err
		}
		for _, e := range entries {
			if err := one(ctx, tx, e); err != nil {
				return err
			} else if err := sharing.Err(); err != nil {
				in.stopSharing(err)
				return err
			}
		}
		return sharing.Finish(ctx)
	}
}

func (in *Inbox) stopSharing(reason error) {
	if !in.unshared.Swap(true) {
		in.Telemetry.Quiet.Warn("a handler cannot share a transaction, so each event gets its own",
			"consumer", in.Consumer, "topic", in.Topic, "reason", telemetry.ErrorText(reason))
	}
}

func (in *Inbox) applyEvent(ctx context.Context, tx *store.Tx, e *entry) error {
	event := messaging.DeliveredEvent(in.Topic, e.Delivery)
	return in.call(telemetry.Extract(e.context(ctx, in.Topic), e.Headers), tx, in.causeOf(e), e.describe, func(ctx context.Context) error { return in.each(ctx, event) })
}

func (e *entry) describe(span trace.Span) {
	span.SetAttributes(telemetry.EventAttributes(e.Label(), messaging.TypeOf(e.Headers), e.Key)...)
}

// describeBatch links the span to its events' traces, since it can have only one parent.
func describeBatch(span trace.Span, entries []*entry) {
	span.SetAttributes(semconv.MessagingBatchMessageCount(len(entries)))
	for _, e := range entries {
		if link := trace.LinkFromContext(telemetry.Extract(context.Background(), e.Headers)); link.SpanContext.IsValid() {
			link.Attributes = telemetry.EventAttributes(e.Label(), messaging.TypeOf(e.Headers), e.Key)
			span.AddLink(link)
		}
	}
}

// call makes one call of the handler, with its span and its metric.
func (in *Inbox) call(ctx context.Context, tx *store.Tx, cause *messaging.Cause, describe func(trace.Span), fn func(context.Context) error) (err error) {
	ctx, span := in.Telemetry.Tracer.Start(ctx, "process "+in.Topic, trace.WithSpanKind(trace.SpanKindConsumer))
	if span.IsRecording() {
		span.SetAttributes(telemetry.OperationAttributes(semconv.MessagingOperationTypeProcess, in.Topic)...)
		span.SetAttributes(semconv.MessagingConsumerGroupName(cmp.Or(in.Group, messaging.GroupID(in.Subscription))))
		describe(span)
	}
	started := time.Now()
	defer func() {
		in.Telemetry.Metrics.HandlerSeconds.WithLabelValues(in.Consumer, in.Topic).Observe(time.Since(started).Seconds())
		telemetry.End(span, err)
	}()
	return wait.Call(in.Enter(ctx, tx, cause), fn)
}
