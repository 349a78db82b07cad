package forward_test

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
	"github.com/millrace/millrace/internal/testkit/rig"
)

// withPropagator runs test on each database, beside no other test, since the propagator is global.
func withPropagator(t *testing.T, propagator propagation.TextMapPropagator, test func(*testing.T, *rig.Rig)) {
	otel.SetTextMapPropagator(propagator)
	t.Cleanup(func() { otel.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator()) })
	dbtest.Each(t, func(t *testing.T, url string) {
		test(t, rig.New(t, url).Replica(millrace.WithTracerProvider(sdktrace.NewTracerProvider())))
	})
}

func publishAsTenant(r *rig.Rig, tenant string, e millrace.Event) {
	r.T.Helper()
	member, err := baggage.NewMemberRaw("tenant", tenant)
	require.NoError(r.T, err)
	bag, err := baggage.Baggage{}.SetMember(member)
	require.NoError(r.T, err)
	require.NoError(r.T, r.Command(baggage.ContextWithBaggage(r.T.Context(), bag), func(ctx context.Context, tx *millrace.Tx) error {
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

func arrivals(r *rig.Rig, topic string) chan arrival {
	arrived := make(chan arrival, 10)
	require.NoError(r.T, r.Handle("last", topic, func(ctx context.Context, _ *millrace.Tx, e millrace.Event) error {
		arrived <- arrivalOf(ctx, e.Headers)
		return nil
	}))
	return arrived
}

func TestBaggageFollowsAnEventToTheRunsAndEventsThatItCauses(t *testing.T) {
	withPropagator(t, propagation.Baggage{}, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("next", 1, nil))
		arrived := arrivals(r, "next")
		job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, headers map[string]string) error {
			arrived <- arrivalOf(ctx, headers)
			return nil
		})
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if _, err := job.Enqueue(ctx, tx, e.Headers); err != nil {
				return err
			}
			return tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T", Headers: e.Headers})
		})
		e := rig.Event("a", "1")
		e.Headers = map[string]string{"by": "me"}
		publishAsTenant(r, "blå\x00", e)
		r.Start()
		for range 2 {
			require.Equal(t, arrival{"blå\x00", true, e.Headers}, rig.Receive(t, arrived))
		}
		require.Equal(t, "tenant=bl%C3%A5%00", r.Drained()[0].Headers["baggage"])
	})
}

func TestBaggageStaysBehindUnlessThePropagatorCarriesIt(t *testing.T) {
	withPropagator(t, propagation.TraceContext{}, func(t *testing.T, r *rig.Rig) {
		arrived := arrivals(r, rig.Loans)
		own := rig.Event("a", "2")
		own.Headers = map[string]string{"baggage": "tenant=own"}
		publishAsTenant(r, "acme", rig.Event("a", "1"))
		r.Publish(own)
		r.Start()
		require.Equal(t, arrival{"", true, map[string]string{}}, rig.Receive(t, arrived))
		require.Equal(t, arrival{"", true, own.Headers}, rig.Receive(t, arrived))
		require.NotContains(t, r.Drained()[0].Headers, "baggage")
	})
}

func TestAnEventsOwnBaggageHeaderArrivesAsItWasWritten(t *testing.T) {
	withPropagator(t, propagation.Baggage{}, func(t *testing.T, r *rig.Rig) {
		arrived := arrivals(r, rig.Loans)
		r.Start()
		for header, tenant := range map[string]string{"two suitcases": "", "": "", "tenant = own": "own"} {
			e := rig.Event("a", "1")
			e.Headers = map[string]string{"baggage": header}
			publishAsTenant(r, "acme", e)
			require.Equal(t, arrival{tenant, true, e.Headers}, rig.Receive(t, arrived))
		}
	})
}

func TestBaggageThatDoesNotFitIsLeftBehindAndTheEventIsSent(t *testing.T) {
	withPropagator(t, propagation.Baggage{}, func(t *testing.T, r *rig.Rig) {
		publishAsTenant(r, strings.Repeat("x", 9000), rig.Event("a", "small"))
		publishAsTenant(r, strings.Repeat("x", 8000), rig.Event("a", strings.Repeat("x", r.Config.Kafka.MaxMessageBytes-4000)))
		r.Start()
		records := r.Drained()
		require.Len(t, records, 2)
		for _, record := range records {
			require.NotContains(t, record.Headers, "baggage")
			require.Contains(t, record.Headers, "traceparent")
		}
	})
}

func TestTheRefusalOfBinaryHeadersNamesThemAllAndTheRemedy(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		e := rig.Event("a", "1")
		e.Headers = map[string]string{"kafka_dlt-original-topic": "loans", "kafka_dlt-original-partition": "\x00\x00\x00\x01", "kafka_dlt-original-offset": "\xff"}
		err := r.TryPublish(e)
		require.ErrorContains(t, err, `Headers["kafka_dlt-original-offset"], Headers["kafka_dlt-original-partition"] must be UTF-8`)
		require.ErrorContains(t, err, "base64")
	})
}
