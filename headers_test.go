package millrace_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// withPropagator runs test on each database, beside no other test, since the propagator is global.
func withPropagator(t *testing.T, propagator propagation.TextMapPropagator, test func(*testing.T, *rig)) {
	otel.SetTextMapPropagator(propagator)
	t.Cleanup(func() { otel.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator()) })
	dbtest.Each(t, func(t *testing.T, url string) {
		test(t, newRig(t, url).replica(millrace.WithTracerProvider(sdktrace.NewTracerProvider())))
	})
}

func (r *rig) publishAsTenant(tenant string, e millrace.Event) {
	r.t.Helper()
	member, err := baggage.NewMemberRaw("tenant", tenant)
	require.NoError(r.t, err)
	bag, err := baggage.Baggage{}.SetMember(member)
	require.NoError(r.t, err)
	require.NoError(r.t, r.Command(baggage.ContextWithBaggage(r.t.Context(), bag), func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, e)
	}))
}

// arrival is what a handler or a run saw.
type arrival struct {
	tenant  string
	traced  bool
	headers map[string]string
}

func arrivalOf(ctx context.Context, headers map[string]string) arrival {
	return arrival{baggage.FromContext(ctx).Member("tenant").Value(), trace.SpanContextFromContext(ctx).IsValid(), headers}
}

func (r *rig) arrivals(topic string) chan arrival {
	arrived := make(chan arrival, 10)
	require.NoError(r.t, r.Handle("last", topic, func(ctx context.Context, _ *millrace.Tx, e millrace.Event) error {
		arrived <- arrivalOf(ctx, e.Headers)
		return nil
	}))
	return arrived
}

func TestBaggageFollowsAnEventToTheRunsAndEventsThatItCauses(t *testing.T) {
	withPropagator(t, propagation.Baggage{}, func(t *testing.T, r *rig) {
		require.NoError(t, r.kafka.CreateTopic("next", 1, nil))
		arrived := r.arrivals("next")
		job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, headers map[string]string) error {
			arrived <- arrivalOf(ctx, headers)
			return nil
		})
		r.handle(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if _, err := job.Enqueue(ctx, tx, e.Headers); err != nil {
				return err
			}
			return tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T", Headers: e.Headers})
		})
		e := event("a", "1")
		e.Headers = map[string]string{"by": "me"}
		r.publishAsTenant("blå\x00", e)
		r.start()
		for range 2 {
			require.Equal(t, arrival{"blå\x00", true, e.Headers}, receive(t, arrived))
		}
		require.Equal(t, "tenant=bl%C3%A5%00", r.drained()[0].Headers["baggage"])
	})
}

func TestBaggageStaysBehindUnlessThePropagatorCarriesIt(t *testing.T) {
	withPropagator(t, propagation.TraceContext{}, func(t *testing.T, r *rig) {
		arrived := r.arrivals(loans)
		own := event("a", "2")
		own.Headers = map[string]string{"baggage": "tenant=own"}
		r.publishAsTenant("acme", event("a", "1"))
		r.publish(own)
		r.start()
		require.Equal(t, arrival{"", true, map[string]string{}}, receive(t, arrived))
		require.Equal(t, arrival{"", true, own.Headers}, receive(t, arrived))
		require.NotContains(t, r.drained()[0].Headers, "baggage")
	})
}

func TestAnEventsOwnBaggageHeaderArrivesAsItWasWritten(t *testing.T) {
	withPropagator(t, propagation.Baggage{}, func(t *testing.T, r *rig) {
		arrived := r.arrivals(loans)
		r.start()
		for header, tenant := range map[string]string{"two suitcases": "", "": "", "tenant = own": "own"} {
			e := event("a", "1")
			e.Headers = map[string]string{"baggage": header}
			r.publishAsTenant("acme", e)
			require.Equal(t, arrival{tenant, true, e.Headers}, receive(t, arrived))
		}
	})
}

func TestBaggageThatDoesNotFitIsLeftBehindAndTheEventIsSent(t *testing.T) {
	withPropagator(t, propagation.Baggage{}, func(t *testing.T, r *rig) {
		r.publishAsTenant(strings.Repeat("x", 9000), event("a", "small"))
		r.publishAsTenant(strings.Repeat("x", 8000), event("a", strings.Repeat("x", r.cfg.Kafka.MaxMessageBytes-4000)))
		r.start()
		records := r.drained()
		require.Len(t, records, 2)
		for _, record := range records {
			require.NotContains(t, record.Headers, "baggage")
			require.Contains(t, record.Headers, "traceparent")
		}
	})
}

func TestTheRefusalOfBinaryHeadersNamesThemAllAndTheRemedy(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		e := event("a", "1")
		e.Headers = map[string]string{"kafka_dlt-original-topic": "loans", "kafka_dlt-original-partition": "\x00\x00\x00\x01", "kafka_dlt-original-offset": "\xff"}
		err := r.tryPublish(e)
		require.ErrorContains(t, err, `Headers["kafka_dlt-original-offset"], Headers["kafka_dlt-original-partition"] must be UTF-8`)
		require.ErrorContains(t, err, "base64")
	})
}
