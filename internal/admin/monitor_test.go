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
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// awaitGauges waits for one scrape with all these values. Names lack the "millrace_".
func (r *rig) awaitGauges(values map[string]string) {
	r.t.Helper()
	r.await(func(t *assert.CollectT) {
		scrape := r.get("/metrics").Body.String()
		for name, value := range values {
			assert.Contains(t, scrape, "\nmillrace_"+name+`{service="lending"} `+value+"\n")
		}
	})
}

func (r *rig) awaitLoggedOnce(lines ...string) {
	r.t.Helper()
	r.await(func(t *assert.CollectT) {
		for _, line := range lines {
			assert.Regexp(t, line, r.logs())
		}
	})
	for _, line := range lines {
		assert.Len(r.t, regexp.MustCompile(line).FindAllString(r.logs(), -1), 1, line)
	}
}

func TestAlarmsRiseAndClearInMetricsAndTheLog(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.awaitGauges(map[string]string{"outbox_alarm": "0", "inbox_alarm": "0", "database_up": "1"})
		r.publish(oversized("big", "a"), fine("next", "a"), poison("bad", "b", "no rate"), fine("queued", "b"))
		r.start()
		r.awaitGauges(map[string]string{
			"outbox_alarm": "1", "outbox_pending": "2", "outbox_blocked": "1", "inbox_alarm": "1", "inbox_parked": "2", "inbox_blocked": "1",
		})
		raised := []string{`ERROR msg="alarm raised".* alarm=outbox .*millrace outbox list`, `ERROR msg="alarm raised".* alarm=inbox .*millrace inbox list`}
		r.awaitLoggedOnce(raised...)

		r.change("/api/outbox/skip", `{"ids": ["big"]}`)
		r.change("/api/inbox/skip", `{"ids": ["bad"]}`)
		r.awaitGauges(map[string]string{"outbox_alarm": "0", "outbox_pending": "0", "inbox_alarm": "0", "inbox_parked": "0"})
		r.awaitLoggedOnce(`msg="alarm cleared".* alarm=outbox`)
		r.await(func(t *assert.CollectT) { assert.Regexp(t, `msg="alarm cleared".* alarm=inbox`, r.logs()) })
	})
}

func TestMetricsAreWellFormedAndHoldNoKeyOrID(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		run := r.enqueue(r.mailJob(), "private-argument")
		r.publish(oversized("private-1", "private-a"), poison("private-2", "private-b", "private-error"), fine("private-3", "private-c"))
		r.start()
		r.awaitStuck(1, 1)
		r.awaitEffects("private-3")
		r.awaitRun(run, "failed")

		scrape := r.get("/metrics").Body.String()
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
	lending := newRig(t, dbtest.SQLite(t))
	risk := newRig(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Service = "risk" })
	risk.publish(fine("1", "a"))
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
	onBoth(t, func(t *testing.T, r *rig) {
		r.kafka.Stop()
		r.publish(fine("1", "a"))
		r.start()
		r.awaitGauges(map[string]string{"forwarder_paused": "1", "outbox_alarm": "1"})
		assert.Equal(t, http.StatusOK, r.get("/readyz").Code)
	})
}

func TestAServiceIsAliveButNotReadyWhileItsDatabaseIsDown(t *testing.T) {
	t.Parallel()
	server := ownPostgres(t)
	r := newRig(t, server.URL())
	require.Equal(t, http.StatusOK, r.get("/readyz").Code)

	require.NoError(t, server.Stop())
	assert.Equal(t, http.StatusOK, r.get("/healthz").Code)
	assert.Equal(t, http.StatusServiceUnavailable, r.get("/readyz").Code)
	assert.Equal(t, http.StatusServiceUnavailable, r.get("/api/status").Code)
	r.awaitGauges(map[string]string{"database_up": "0"})
	assert.NotContains(t, r.get("/metrics").Body.String(), "millrace_outbox_alarm", "a zero would clear the alert")

	require.NoError(t, server.Restart())
	r.await(func(t *assert.CollectT) { assert.Equal(t, http.StatusOK, r.get("/readyz").Code) })
}
