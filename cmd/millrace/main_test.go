package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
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

func TestAWronglyPutCommandExitsWith2AndChangesNothing(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t), "")
	require.JSONEq(t, `{"up_to_date": true}`, s.must("migrate", "--json"))
	s.publish("loans", "a", "a1")
	for command, cause := range map[string]string{
		"outbox":                              "needs a command: list, show",
		"outbox lst":                          `unknown command "lst"`,
		"inbox replay":                        `unknown command "replay"`,
		"runs skip x":                         `unknown command "skip"`,
		"outbox list --state stuck":           "state must be one of",
		"inbox list --limit 0":                "--limit must be from 1 to 10000",
		"runs list --limit 10001":             "--limit must be from 1 to 10000",
		"outbox show":                         "accepts 1 arg",
		"outbox retry":                        "give either ids or --all",
		"outbox retry a1 --all":               "give either ids or --all",
		"outbox skip":                         "at least 1 arg",
		"outbox skip --all":                   "unknown flag",
		"runs retry x --kind k":               "--kind goes with --all",
		"outbox replay":                       "say what to replay",
		"outbox replay --topic loans --key=":  "--key is empty",
		"outbox replay --since yesterday":     "a duration ago",
		"outbox replay --since 1h --until 2h": "since must be before until",
		"status --interval 1s":                "goes with --watch",
		"status --watch --interval 0s":        "must be at least",
		"doctor --topic a/b":                  "topic",
	} {
		s.fails(exitUsage, cause, strings.Fields(command)...)
	}
	require.Equal(t, []string{"a1"}, s.ids("outbox", "list"))
}
