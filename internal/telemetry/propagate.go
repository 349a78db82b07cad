package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// correlationHeader is the name that Watermill's own middleware uses.
const correlationHeader = "correlation_id"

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

// Inject writes the trace and the correlation id of ctx into headers. A correlation id
// that is there already stays.
func Inject(ctx context.Context, headers map[string]string) {
	propagation.TraceContext{}.Inject(ctx, propagation.MapCarrier(headers))
	if id := Correlation(ctx); id != "" && headers[correlationHeader] == "" {
		// The id may be a stranger's, and must not be able to make a Publish fail.
		headers[correlationHeader] = Printable(id, 256)
	}
}

// Extract continues the trace and the correlation id that headers carry.
func Extract(ctx context.Context, headers map[string]string) context.Context {
	if id := headers[correlationHeader]; id != "" {
		ctx = WithCorrelation(ctx, id)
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
