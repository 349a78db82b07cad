package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzADurationMeansWhatItSaysAndPrintsBack(f *testing.F) {
	for _, seed := range []string{"0", "15", "1m30s", " 100ms", "7d", "1.5d12h", "1d1", "-1s", "+1h", "106751d23h47m16.854775807s", "106752d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseDuration(text)
		if want, goErr := time.ParseDuration(text); goErr == nil && want > 0 {
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, got, time.Duration(0))
		if days, rest, found := strings.Cut(strings.TrimSpace(text), "d"); found {
			want, err := time.ParseDuration(strings.Repeat(days+"h", 24) + rest)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		again, err := ParseDuration(FormatDuration(got))
		require.NoError(t, err)
		require.Equal(t, got, again)
	})
}

func FuzzAFileIsRefusedByNameOrPrintsAndLoadsBack(f *testing.F) {
	for _, seed := range []string{
		"", "kafka: {brokers: [a:1, '[::1]:2'], create_topics: {partitions: 2, replicas: 1}}",
		"forwarder:\n  backoff: &b {min: 1s, max: 1d}\ninbox:\n  backoff: *b\n", "admin:\n  listen: !!str |\n    :1\n---\n",
	} {
		f.Add(head + seed)
	}
	f.Add("service: \"a$${b}\"\ndatabase:\n  url: postgres://app:secret@db/app?sslmode=disable # note\n")
	path := filepath.Join(f.TempDir(), "app.yaml")
	reload := func(t *testing.T, text []byte) ([]byte, error) {
		require.NoError(t, os.WriteFile(path, text, 0o600))
		c, err := Load(path)
		if err != nil {
			return nil, err
		}
		return c.YAML()
	}
	f.Fuzz(func(t *testing.T, text string) {
		printed, err := reload(t, []byte(text))
		if err != nil {
			require.ErrorAs(t, err, new(*Error))
			require.ErrorContains(t, err, path)
			return
		}
		again, err := reload(t, printed)
		require.NoError(t, err)
		require.Equal(t, string(printed), string(again))
	})
}
