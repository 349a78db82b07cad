package inbox

import (
	"cmp"
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// apply gives entries to the handler, in order.
func (in *Inbox) apply(ctx context.Context, tx *store.Tx, entries []*entry, amend func(inboxstore.Delivery) inboxstore.Delivery) error {
	h := in.handler.Load()
	if h.batch != nil {
		ctx, events := messaging.DeliveredBatch(ctx, in.Topic, deliveriesOf(entries))
		return in.call(ctx, tx, func(span trace.Span) { describeBatch(span, entries) }, func(ctx context.Context) error { return h.batch(ctx, events) })
	}
	for _, e := range entries {
		d := e.Delivery
		if amend != nil {
			d = amend(d)
		}
		err := in.call(telemetry.Extract(e.context(ctx, in.Topic), d.Headers), tx,
			func(span trace.Span) { span.SetAttributes(attribute.String("messaging.message.id", d.Label())) },
			func(ctx context.Context) error { return h.each(ctx, d) })
		if err != nil {
			e.most = 1 // which saves halving the batch until it is found
			return err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// describeBatch links the span to its events' traces, since it can have only one parent.
func describeBatch(span trace.Span, entries []*entry) {
	span.SetAttributes(attribute.Int("messaging.batch.message_count", len(entries)))
	for _, e := range entries {
		if link := trace.LinkFromContext(telemetry.Extract(context.Background(), e.Headers)); link.SpanContext.IsValid() {
			span.AddLink(link)
		}
	}
}

// call makes one call of the handler, with its span and its metric.
func (in *Inbox) call(ctx context.Context, tx *store.Tx, describe func(trace.Span), fn func(context.Context) error) (err error) {
	ctx, span := in.Telemetry.Tracer.Start(ctx, "process "+in.Topic, trace.WithSpanKind(trace.SpanKindConsumer))
	if span.IsRecording() {
		span.SetAttributes(attribute.String("messaging.destination.name", in.Topic),
			attribute.String("messaging.consumer.group.name", cmp.Or(in.Group, messaging.GroupID(in.Subscription))))
		describe(span)
	}
	started := time.Now()
	defer func() {
		in.Telemetry.Metrics.HandlerSeconds.WithLabelValues(in.Consumer, in.Topic).Observe(time.Since(started).Seconds())
		telemetry.End(span, err)
	}()
	return wait.Call(in.Enter(ctx, tx), fn)
}
