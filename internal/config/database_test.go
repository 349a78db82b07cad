package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSQLitePathTellsTheDatabasesApart(t *testing.T) {
	for text, want := range map[string]string{
		"sqlite:data/app.db":          "data/app.db",
		"sqlite:/var/my 100%.db":      "/var/my 100%.db",
		"sqlite:///var/app.db":        "/var/app.db",
		"postgres://db/app":           "",
		"postgresql:///app?host=/run": "",
	} {
		path, ok := SQLitePath(text)
		require.Equal(t, want, path)
		require.Equal(t, want != "", ok, text)
		require.NoError(t, checkDatabaseURL(text), text)
	}
}

func TestADoubtfulSQLitePathIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"sqlite:":               "names no file",
		"sqlite://data/app.db":  "ambiguous",
		"sqlite::memory:":       "would lose committed events",
		"sqlite:~/app.db":       "${HOME}",
		"sqlite:app.db?mode=ro": "no parameters",
	} {
		require.ErrorContains(t, checkDatabaseURL(text), want, text)
	}
}
