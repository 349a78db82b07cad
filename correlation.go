package millrace

import (
	"context"

	"github.com/millrace/millrace/internal/telemetry"
)

// WithCorrelationID returns a context whose events carry id in the header "correlation_id".
// Their handlers get it in their context, and so pass it on.
func WithCorrelationID(ctx context.Context, id string) context.Context {
	return telemetry.WithCorrelation(ctx, id)
}

// CorrelationID returns the id that ctx carries, or "".
func CorrelationID(ctx context.Context) string { return telemetry.Correlation(ctx) }
