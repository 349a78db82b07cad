package admin_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// awaitGauges waits for one scrape with all these values. Names lack the "millrace_".
func awaitGauges(r *adminrig.Service, values map[string]string) {
	r.T.Helper()
	r.Eventually(func(t *assert.CollectT) {
		scrape := r.Get("/metrics").Body.String()
		for name, value := range values {
			assert.Contains(t, scrape, "\nmillrace_"+name+`{service="lending"} `+value+"\n")
		}
	})
}

func awaitLoggedOnce(r *adminrig.Service, lines ...string) {
	r.T.Helper()
	r.Eventually(func(t *assert.CollectT) {
		for _, line := range lines {
			assert.Regexp(t, line, r.Logs.String())
		}
	})
	for _, line := range lines {
		assert.Len(r.T, regexp.MustCompile(line).FindAllString(r.Logs.String(), -1), 1, line)
	}
}

func TestAlarmsRiseAndClearInMetricsAndTheLog(t *testing.T) {
	adminrig.OnBoth(t, func(_ *testing.T, r *adminrig.Service) {
		awaitGauges(r, map[string]string{"outbox_alarm": "0", "inbox_alarm": "0", "database_up": "1"})
		r.Publish(adminrig.Oversized("big", "a"), adminrig.Fine("next", "a"), adminrig.Poison("bad", "b", "no rate"), adminrig.Fine("queued", "b"))
		r.Start()
		awaitGauges(r, map[string]string{
			"outbox_alarm": "1", "outbox_pending": "2", "outbox_blocked": "1", "inbox_alarm": "1", "inbox_parked": "2", "inbox_blocked": "1",
		})
		raised := []string{`ERROR msg="alarm raised".* alarm=outbox .*millrace outbox list`, `ERROR msg="alarm raised".* alarm=inbox .*millrace inbox list`}
		awaitLoggedOnce(r, raised...)

		r.Change("/api/outbox/skip", `{"ids": ["big"]}`)
		r.Change("/api/inbox/skip", `{"ids": ["bad"]}`)
		awaitGauges(r, map[string]string{"outbox_alarm": "0", "outbox_pending": "0", "inbox_alarm": "0", "inbox_parked": "0"})
		awaitLoggedOnce(r, `msg="alarm cleared".* alarm=outbox`)
		r.Eventually(func(t *assert.CollectT) { assert.Regexp(t, `msg="alarm cleared".* alarm=inbox`, r.Logs.String()) })
	})
}

func TestMetricsAreWellFormedAndHoldNoKeyOrID(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		run := rig.Enqueue(r.Rig, r.MailJob(), "private-argument")
		r.Publish(adminrig.Oversized("private-1", "private-a"), adminrig.Poison("private-2", "private-b", "private-error"), adminrig.Fine("private-3", "private-c"))
		r.Start()
		r.AwaitStuck(1, 1)
		r.AwaitEffects("private-3")
		r.AwaitRun(run, "failed")

		scrape := r.Get("/metrics").Body.String()
		assert.Contains(t, scrape, `millrace_inbox_failures_total{consumer="ledger",service="lending",topic="loans"} 1`)
		assert.NotContains(t, scrape, "private-")
		assert.NotContains(t, scrape, run)
		problems, err := promlint.New(strings.NewReader(scrape)).Lint()
		require.NoError(t, err)
		assert.Empty(t, problems)
	})
}

func TestTwoServicesShareARegistry(t *testing.T) {
	t.Parallel()
	lending := adminrig.New(t, dbtest.SQLite(t))
	risk := adminrig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Service = "risk" })
	risk.Publish(adminrig.Fine("1", "a"))
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(lending.Metrics()))
	require.NoError(t, registry.Register(risk.Metrics()))

	families, err := registry.Gather()
	require.NoError(t, err)
	pending := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "millrace_outbox_pending" {
				pending[metric.GetLabel()[0].GetValue()] = metric.GetGauge().GetValue()
			}
		}
	}
	assert.Equal(t, map[string]float64{"lending": 0, "risk": 1}, pending)
}

func TestAServiceIsReadyWhileKafkaIsDown(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Kafka.Stop()
		r.Publish(adminrig.Fine("1", "a"))
		r.Start()
		awaitGauges(r, map[string]string{"forwarder_paused": "1", "outbox_alarm": "1"})
		assert.Equal(t, http.StatusOK, r.Get("/readyz").Code)
	})
}

func TestAServiceIsAliveButNotReadyWhileItsDatabaseIsDown(t *testing.T) {
	t.Parallel()
	server := adminrig.OwnPostgres(t)
	r := adminrig.New(t, server.URL())
	require.Equal(t, http.StatusOK, r.Get("/readyz").Code)

	require.NoError(t, server.Stop())
	assert.Equal(t, http.StatusOK, r.Get("/healthz").Code)
	assert.Equal(t, http.StatusServiceUnavailable, r.Get("/readyz").Code)
	assert.Equal(t, http.StatusServiceUnavailable, r.Get("/api/status").Code)
	awaitGauges(r, map[string]string{"database_up": "0"})
	assert.NotContains(t, r.Get("/metrics").Body.String(), "millrace_outbox_alarm", "a zero would clear the alert")

	require.NoError(t, server.Restart())
	r.Eventually(func(t *assert.CollectT) { assert.Equal(t, http.StatusOK, r.Get("/readyz").Code) })
}
