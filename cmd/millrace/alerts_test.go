package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func metricNames(t *testing.T) (names []string) {
	t.Helper()
	metrics, descs := newSite(t, dbtest.SQLite(t), "").client().Metrics(), make(chan *prometheus.Desc)
	go func() {
		defer close(descs)
		metrics.Describe(descs)
	}()
	for desc := range descs {
		names = append(names, regexp.MustCompile(`millrace_\w+`).FindString(desc.String()))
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

func TestEveryAlertNamesRealMetricsAndHasARunbookSection(t *testing.T) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, "../../config/alerts.yaml")), &file))
	require.Len(t, file.Groups, 1)
	require.NotEmpty(t, file.Groups[0].Rules)
	metrics, manual := metricNames(t), readFile(t, "../../docs/operations.md")
	for _, rule := range file.Groups[0].Rules {
		named := regexp.MustCompile(`millrace_\w+`).FindAllString(rule.Expr, -1)
		require.NotEmpty(t, named, rule.Alert)
		require.Subset(t, metrics, named, rule.Alert)
		require.Equal(t, "docs/operations.md#"+strings.ToLower(rule.Alert), rule.Annotations["runbook"])
		require.Contains(t, manual, "\n### "+rule.Alert+"\n")
	}
}

func TestTheManualListsEveryMetric(t *testing.T) {
	listed := regexp.MustCompile(`millrace_\w+`).FindAllString(readFile(t, "../../docs/operations.md"), -1)
	require.Subset(t, listed, metricNames(t))
}
