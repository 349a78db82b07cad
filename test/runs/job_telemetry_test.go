package runs_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestARunContinuesItsCallersTraceAndIsCounted(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r = r.Replica(millrace.WithTracerProvider(sdktrace.NewTracerProvider()))
		lineage := func(ctx context.Context) string {
			return millrace.CorrelationID(ctx) + " " + trace.SpanContextFromContext(ctx).TraceID().String()
		}
		seen := make(chan string, 3)
		job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
			seen <- lineage(ctx)
			if run, _ := millrace.RunFrom(ctx); run.Attempt == 1 {
				return assert.AnError
			}
			return nil
		}, quickRetries())
		require.NoError(t, r.Command(millrace.WithCorrelationID(t.Context(), "order-7"), func(ctx context.Context, tx *millrace.Tx) error {
			seen <- lineage(ctx)
			_, err := job.Enqueue(ctx, tx, 0)
			return err
		}))
		stop := r.Start()
		caller := rig.Receive(t, seen)
		require.Regexp(t, "^order-7 0*[1-9a-f]", caller)
		require.Equal(t, []string{caller, caller}, []string{rig.Receive(t, seen), rig.Receive(t, seen)})
		stop()
		page := httptest.NewRecorder()
		r.AdminHandler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		for _, line := range []string{`attempts_total{kind="mail",outcome="retried".*} 1`, `attempts_total{kind="mail",outcome="succeeded".*} 1`,
			`attempt_seconds_count{kind="mail".*} 2`} {
			require.Regexp(t, "millrace_runs_"+line, page.Body.String())
		}
	}, rig.RunsOnly)
}
