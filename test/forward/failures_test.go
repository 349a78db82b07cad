package forward_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// panickingSampler is users' code that runs inside a send.
type panickingSampler struct {
	sdktrace.Sampler
	mended atomic.Bool
}

func (s *panickingSampler) ShouldSample(span sdktrace.SamplingParameters) sdktrace.SamplingResult {
	if strings.HasPrefix(span.Name, "send ") && !s.mended.Load() {
		panic("the sampler is broken")
	}
	return s.Sampler.ShouldSample(span)
}

func TestAPanicInASendIsLoggedAndBacksItsRunOff(t *testing.T) {
	sampler := &panickingSampler{Sampler: sdktrace.AlwaysSample()}
	provider := sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler))
	r := rig.OnPostgres(t).Replica(millrace.WithTracerProvider(provider))
	ctx, request := provider.Tracer("test").Start(t.Context(), "request")
	defer request.End()
	require.NoError(t, r.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		return tx.Publish(ctx, rig.Event("a", "secret-1"), rig.Event("a", "secret-2"))
	}))
	r.Start()

	require.Contains(t, r.AwaitLog("the sampler is broken"), "ShouldSample", "the stack")
	r.AwaitCount(1, "millrace_outbox WHERE position = 1 AND attempts > 1 AND next_attempt_at IS NOT NULL AND last_error LIKE '%panicked%'")
	require.Equal(t, 2, r.Count(rig.PendingRows))

	sampler.mended.Store(true)
	require.Equal(t, map[string][]string{"a": {"secret-1", "secret-2"}}, rig.ValuesByKey(r.Drained()))
	require.NotContains(t, r.Logs.String(), "secret")
}

func TestAClaimThatFailsAfterLeasingGivesItsLeasesBack(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(rig.Event("a", "1"), rig.Event("a", "2"))
		r.Exec("ALTER TABLE millrace_outbox RENAME COLUMN headers TO hidden") // which only the step after the lease reads
		r.Start()
		require.Contains(t, r.AwaitLog("cannot claim events"), "read_chains")
		r.Exec("ALTER TABLE millrace_outbox RENAME COLUMN hidden TO headers")
		require.Equal(t, map[string][]string{"a": {"1", "2"}}, rig.ValuesByKey(r.Drained()))
		require.Zero(t, r.Count("millrace_outbox WHERE attempts > 0"))
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = time.Hour })
}
