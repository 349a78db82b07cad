package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/dbtest"
)

func TestWrongUsageOrConfigurationExitsWith2AndNamesTheCause(t *testing.T) {
	for want, result := range map[string]outcome{
		`unknown command "stats"`:         invoke(t.Context(), "stats"),
		"unknown flag: --jsn":             invoke(t.Context(), "status", "--jsn"),
		"--config is required":            invoke(t.Context(), "status"),
		"absent.yaml":                     invoke(t.Context(), "status", "--config", "absent.yaml"),
		"service.yaml:5: forwarder.leese": newSite(t, dbtest.SQLite(t), "forwarder:\n  leese: 3s\n").run("config"),
		"kafka.brokers: is required":      newSite(t, dbtest.SQLite(t), "").run("forward"),
	} {
		require.Equal(t, exitUsage, result.code, want)
		require.Contains(t, result.stderr, want)
	}
}

func TestAnUnmigratedDatabaseFailsWithTheRemedy(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		result := newSite(t, url, "").run("status")
		require.Equal(t, exitFailed, result.code)
		require.Contains(t, result.stderr, "run `millrace migrate`")
	})
}

func TestReadingCreatesNoSQLiteFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "astray.db")
	require.Equal(t, exitFailed, newSite(t, "sqlite:"+path, "").run("status").code)
	require.NoFileExists(t, path)
}

func TestConfigPrintsDefaultsAndMasksSecrets(t *testing.T) {
	s := newSite(t, "postgres://app:hunter2@127.0.0.1:1/app", "")
	require.Contains(t, s.must("config"), "lease: 15s")
	require.Contains(t, s.must("config", "--json"), `"lease": "15s"`)
	require.NotContains(t, s.must("config")+s.must("config", "--json"), "hunter2")
}
