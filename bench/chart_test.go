package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func saveDrain(t *testing.T, millraceRate int) string {
	w := workload{name: "drain", about: "<a> & b", entries: []entry{{name: millraceName}, {name: stockName}}}
	result := w.result(map[string]samples{
		millraceName: {{events: millraceRate, elapsed: time.Second}},
		stockName:    {{events: 3000, elapsed: time.Second}},
	})
	file := filepath.Join(t.TempDir(), "results.json")
	require.NoError(t, runResult{Workloads: []workloadResult{result}}.save(file))
	return file
}

func TestAChartDrawsTheLatestResultsToScale(t *testing.T) {
	file := filepath.Join(t.TempDir(), "chart.svg")
	require.NoError(t, drawChart(file, []string{saveDrain(t, 9000), saveDrain(t, 30_000)}))
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var chart struct {
		Texts []string `xml:"text"`
		Bars  []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(text, &chart))
	require.Subset(t, chart.Texts, []string{"drain: <a> & b", "30,000", "3,000"})
	require.Len(t, chart.Bars, 2)
	require.InDelta(t, 10, chart.Bars[0].Width/chart.Bars[1].Width, 0.01)
	require.Contains(t, string(text), "Indicative only")
}
