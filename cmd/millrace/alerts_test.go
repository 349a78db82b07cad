package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func describe(metrics prometheus.Collector) (all []string) {
	descs := make(chan *prometheus.Desc)
	go func() {
		defer close(descs)
		metrics.Describe(descs)
	}()
	for desc := range descs {
		all = append(all, desc.String())
	}
	return all
}

var metricName = regexp.MustCompile(`millrace_\w+`)

func metricNames(t *testing.T) (names []string) {
	t.Helper()
	for _, desc := range describe(newSite(t, dbtest.SQLite(t), "").client().Metrics()) {
		names = append(names, metricName.FindString(desc))
	}
	require.NotEmpty(t, names)
	return names
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

type rule struct {
	Alert, Record, Expr string
	Annotations         map[string]string
}

func shippedRules(t *testing.T) (recorded map[string]string, alerts []rule) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, "../../config/alerts.yaml")), &file))
	require.Len(t, file.Groups, 1)
	recorded = map[string]string{}
	for _, r := range file.Groups[0].Rules {
		if r.Record != "" {
			recorded[r.Record] = r.Expr
		} else {
			alerts = append(alerts, r)
		}
	}
	require.NotEmpty(t, alerts)
	return recorded, alerts
}

func TestEveryAlertNamesRealMetricsAndHasARunbookSection(t *testing.T) {
	_, alerts := shippedRules(t)
	metrics, manual := metricNames(t), readFile(t, "../../docs/operations.md")
	for _, rule := range alerts {
		named := metricName.FindAllString(rule.Expr, -1)
		require.NotEmpty(t, named, rule.Alert)
		require.Subset(t, metrics, named, rule.Alert)
		require.Equal(t, "docs/operations.md#"+strings.ToLower(rule.Alert), rule.Annotations["runbook"])
		require.Contains(t, manual, "\n### "+rule.Alert+"\n")
	}
}

func TestNoAlertReadsAGaugeThatCanVanish(t *testing.T) {
	recorded, alerts := shippedRules(t)
	lastKnown := regexp.MustCompile(`(millrace:[\w:]+)\{gauge="(\w+)"`)
	for _, rule := range alerts {
		for _, read := range lastKnown.FindAllStringSubmatch(rule.Expr, -1) {
			require.Regexp(t, `\b`+read[2]+`\b`, recorded[read[1]], rule.Alert)
		}
		require.NotContains(t, lastKnown.ReplaceAllString(rule.Expr, ""), "millrace", rule.Alert)
	}
}

func TestTheAlertRulesPassTheirTests(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "../../config/alerts_test.yaml").CombinedOutput()
	require.NotErrorIs(t, err, exec.ErrNotFound, "`./task setup` installs promtool")
	require.NoError(t, err, "%s", output)
}

func TestEveryAlertIsTestedFiringAndThenClearing(t *testing.T) {
	var file struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				At        time.Duration `yaml:"eval_time"`
				Firing    []struct{}    `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, "../../config/alerts_test.yaml")), &file))
	cleared := map[string]bool{}
	for _, test := range file.Tests {
		fired := map[string]time.Duration{}
		for _, check := range test.Checks {
			if len(check.Firing) > 0 {
				fired[check.Alertname] = check.At
			} else if at, has := fired[check.Alertname]; has && at < check.At {
				cleared[check.Alertname] = true
			}
		}
	}
	_, alerts := shippedRules(t)
	for _, rule := range alerts {
		require.True(t, cleared[rule.Alert], "config/alerts_test.yaml does not see %s fire and then clear", rule.Alert)
	}
}

func TestTheManualListsEveryMetric(t *testing.T) {
	listed := metricName.FindAllString(readFile(t, "../../docs/operations.md"), -1)
	require.Subset(t, listed, metricNames(t))
}
