package inbox_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// ancestry names the spans from the root of a trace down to this one.
func ancestry(spans []sdktrace.ReadOnlySpan, leaf trace.SpanContext) []string {
	i := slices.IndexFunc(spans, func(s sdktrace.ReadOnlySpan) bool {
		return s.SpanContext().TraceID() == leaf.TraceID() && s.SpanContext().SpanID() == leaf.SpanID()
	})
	if i < 0 {
		return nil
	}
	return append(ancestry(spans, spans[i].Parent()), spans[i].Name())
}

func TestATraceAndACorrelationIDFollowAnEventThroughParkingToTheEventsThatItCauses(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("next", 1, nil))
		recorder := tracetest.NewSpanRecorder()
		provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
		r = r.Replica(millrace.WithTracerProvider(provider))
		h := rig.FailingOn("parks")
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := h.Handle(ctx, tx, e); err != nil {
				return millrace.Permanent(err)
			}
			return tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T"})
		})
		arrived := make(chan context.Context, 2)
		require.NoError(t, r.Handle("last", "next", func(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error {
			arrived <- ctx
			return nil
		}))

		// The producer is another process, so only the outbox can carry the trace.
		ctx, request := provider.Tracer("test").Start(millrace.WithCorrelationID(t.Context(), "order-7"), "request")
		require.NoError(t, r.Replica(millrace.WithTracerProvider(provider)).Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			return tx.Publish(ctx, rig.Named("a", "flows", "parks")...)
		}))
		request.End()
		stop := r.Start()
		r.AwaitCount(1, rig.ParkedRows)
		h.Set("parks", nil)
		r.RetryParked()
		r.AwaitCount(2, "millrace_inbox WHERE topic = 'next'")
		stop()

		spans := recorder.Ended()
		for range 2 {
			ctx := rig.Receive(t, arrived)
			require.Equal(t, "order-7", millrace.CorrelationID(ctx))
			require.Equal(t, []string{"request", "command", "send loans", "process loans", "send next", "process next"},
				ancestry(spans, trace.SpanContextFromContext(ctx)))
		}
		for _, span := range spans {
			if operation, isLoan := strings.CutSuffix(span.Name(), " loans"); isLoan {
				require.Subset(t, span.Attributes(), []attribute.KeyValue{
					attribute.String("messaging.operation.type", operation), attribute.String("messaging.destination.name", "loans"),
					attribute.String("cloudevents.event_type", rig.Named("a", "")[0].Type), attribute.String("messaging.kafka.message.key", "a"),
				})
			}
		}
		failed := slices.DeleteFunc(spans, func(s sdktrace.ReadOnlySpan) bool { return s.Status().Code != codes.Error })
		require.Len(t, failed, 1)
		require.Equal(t, rig.ErrBroken.Error(), failed[0].Status().Description)
	}, rig.RetriedByHand)
}

func TestTheDelayToEffectCountsEachAppliedEventOnceFromItsPublishing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("parks")
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := h.Handle(ctx, tx, e); err != nil {
				return millrace.Permanent(err)
			}
			return nil
		})
		r.Publish(rig.Named("a", "flows", "parks")...)
		r.Exec("UPDATE millrace_outbox SET created_at = " + rig.TimeIn(-time.Hour))
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			_, err := tx.PublishAt(ctx, time.Now(), rig.Named("b", "delayed")[0])
			return err
		}))
		r.Exec("UPDATE millrace_delayed SET created_at = " + rig.TimeIn(-time.Hour)) // a wait that was asked for is no delay
		stop := r.Start()
		r.AwaitCount(1, rig.ParkedRows)
		r.AwaitCount(3, "millrace_inbox")
		h.Set("parks", nil)
		r.RetryParked()
		r.AwaitCount(0, rig.ParkedRows)
		stop()

		registry := prometheus.NewRegistry()
		registry.MustRegister(r.Metrics())
		page := httptest.NewRecorder()
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
		require.Regexp(t, `inbox_delay_seconds_count\{consumer="ledger",service=".*",topic="loans"\} 3\n`, page.Body.String())
		require.Regexp(t, `inbox_delay_seconds_sum\{.*\} 7[23]\d\d\b`, page.Body.String(), "two hours")
	}, rig.RetriedByHand)
}
