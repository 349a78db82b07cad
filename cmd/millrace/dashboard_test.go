package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// exportedSeries has a series for each metric that a client exports, in which every label is "x".
func exportedSeries(t *testing.T) (series []string) {
	t.Helper()
	isHistogram := map[string]bool{}
	for _, metric := range telemetry.New("", slog.Default(), noop.NewTracerProvider()).Metrics.Collectors() {
		switch metric.(type) {
		case *prometheus.HistogramVec, prometheus.Histogram:
			isHistogram[metricName.FindString(describe(metric)[0])] = true
		}
	}
	for _, desc := range describe(newSite(t, dbtest.SQLite(t), "").client().Metrics()) {
		name, labels := metricName.FindString(desc), `service="x"`
		for label := range strings.FieldsFuncSeq(regexp.MustCompile(`variableLabels: \{(.*?)\}`).FindStringSubmatch(desc)[1], func(r rune) bool { return r == ',' }) {
			labels += "," + label + `="x"`
		}
		if isHistogram[name] {
			name, labels = name+"_bucket", labels+`,le="+Inf"`
		}
		series = append(series, name+"{"+labels+"}")
	}
	return series
}

func TestEachQueryOfTheDashboardFindsExportedMetricsWithTheLabelsOfItsLegend(t *testing.T) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, "../../config/grafana.json")), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	series, test := exportedSeries(t), "tests:\n- interval: 1m\n  input_series:\n"
	for _, s := range series {
		test += fmt.Sprintf("  - {series: %q, values: 1x5}\n", s)
	}
	test += "  promql_expr_test:\n"
	holds := func(query, legend string) {
		for _, name := range metricName.FindAllString(query, -1) { // `or` would hide a wrong one
			require.Contains(t, "\n"+strings.Join(series, "\n"), "\n"+name+"{")
		}
		for _, label := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(legend, -1) {
			query = fmt.Sprintf(`(%s) and on (%s) label_replace(vector(1), "%[2]s", "x", "", "")`, query, label[1])
		}
		query = strings.NewReplacer("$service", ".+", "$__rate_interval", "4m").Replace(query)
		test += fmt.Sprintf("  - {expr: %q, eval_time: 5m, exp_samples: [{value: 1}]}\n", "count("+query+") > bool 0")
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			asked := regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`).FindStringSubmatch(variable.Query)
			holds(asked[1], "{{"+asked[2]+"}}")
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			holds(target.Expr, target.LegendFormat)
		}
	}
	file := filepath.Join(t.TempDir(), "dashboard_test.yaml")
	require.NoError(t, os.WriteFile(file, []byte(test), 0o600))
	output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", file).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
