package telemetry

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// correlationHeader is the name that Watermill's own middleware uses.
const correlationHeader = "correlation_id"

// BaggageHeader is W3C Baggage's, and maxBaggageBytes is the most that its readers must accept.
const (
	BaggageHeader   = "baggage"
	maxBaggageBytes = 8192
)

type correlationKey struct{}

// WithCorrelation returns a context that carries id.
func WithCorrelation(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, correlationKey{}, id)
}

// Correlation returns the id in ctx, or "".
func Correlation(ctx context.Context) string {
	id, _ := ctx.Value(correlationKey{}).(string)
	return id
}

// CorrelationOf returns the id that headers carry, or "".
func CorrelationOf(headers map[string]string) string { return headers[correlationHeader] }

// Inject writes the trace, the correlation id and the baggage of ctx into headers. A correlation
// id or baggage that is there already stays.
func Inject(ctx context.Context, headers map[string]string) {
	propagation.TraceContext{}.Inject(ctx, propagation.MapCarrier(headers))
	if id := Correlation(ctx); id != "" && headers[correlationHeader] == "" {
		// The id may be a stranger's, and must not be able to make a Publish fail.
		headers[correlationHeader] = Printable(id, 256)
	}
	if _, taken := headers[BaggageHeader]; !taken {
		if text := baggageOf(ctx); text != "" {
			headers[BaggageHeader] = text
		}
	}
}

// baggageOf asks the global propagator, by which a program chooses what baggage may leave it.
// Baggage may be a stranger's, so what could not be stored or read again is left behind.
func baggageOf(ctx context.Context) string {
	if baggage.FromContext(ctx).Len() == 0 {
		return ""
	}
	carried := propagation.MapCarrier{}
	otel.GetTextMapPropagator().Inject(ctx, carried)
	text := carried[BaggageHeader]
	if len(text) > maxBaggageBytes || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return text
}

// Extract continues the trace, the correlation id and the baggage that headers carry.
func Extract(ctx context.Context, headers map[string]string) context.Context {
	if id := headers[correlationHeader]; id != "" {
		ctx = WithCorrelation(ctx, id)
	}
	if text := headers[BaggageHeader]; text != "" {
		ctx = otel.GetTextMapPropagator().Extract(ctx, propagation.MapCarrier{BaggageHeader: text})
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(headers))
}

// End ends span with the outcome err.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, ErrorText(err))
	}
	span.End()
}
