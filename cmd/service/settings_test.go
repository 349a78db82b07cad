package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

const minimalSettings = "calculator:\n  config: calculator.yaml\nrisk:\n  config: risk.yaml\n"

// otherSettings are the sections that minimalSettings leaves out.
func otherSettings() (text string) {
	for _, s := range allServices() {
		if !strings.Contains(minimalSettings, s.name) {
			text += fmt.Sprintf("%s: {config: %[1]s.yaml}\n", s.name)
		}
	}
	return text
}

// writeSettings returns the path of a --config file, which has a Millrace file for each service beside it.
func writeSettings(t *testing.T, brokers, settings string) string {
	dir := t.TempDir()
	files := map[string]string{"service.yaml": settings}
	for _, s := range allServices() {
		files[s.name+".yaml"] = fmt.Sprintf("service: %s\ndatabase: {url: %q}\nkafka: {brokers: [%s]}\n", s.name, dbtest.SQLite(t), brokers)
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return filepath.Join(dir, "service.yaml")
}

func TestWrongUsageAndSettingsNameTheirCause(t *testing.T) {
	file := func(settings string) []string {
		return []string{"--only", "calculator,risk", "--config", writeSettings(t, "", settings+otherSettings())}
	}
	for want, args := range map[string][]string{
		"service.yaml:5: risk.rate_percent: must be a percentage": file(minimalSettings + "  rate_percent: 1e999999\n"),
		"service.yaml:5: risk.rate:":                              file(minimalSettings + "  rate: 5\n"),
		"service.yaml:4: risk.config: stat":                       file(strings.Replace(minimalSettings, "risk.yaml", "gone.yaml", 1)),
		"risk.config: is required":                                file("calculator: {config: calculator.yaml}\n"),
		"risk.yaml: service: must be calculator":                  file(strings.Replace(minimalSettings, "calculator.yaml", "risk.yaml", 1)),
		"calculator.yaml: kafka.brokers: is required":             file(minimalSettings),
		"--config is empty":                                       {"--config", ""},
		"no use with --config":                                    {"--config", "a", "--data", "b"},
		"--listen must be host:port":                              {"--listen", "8080"},
		"--only is empty":                                         {"--only", ""},
		`"bank" is none of calculator`:                            {"--only", "risk,bank"},
		"unknown flag":                                            {"--port", "1"},
	} {
		var stderr strings.Builder
		require.Equal(t, exitUsage, run(t.Context(), args, io.Discard, &stderr), want)
		require.Contains(t, stderr.String(), want)
	}
}
