package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDurationsPrintAsTheyAreWritten(t *testing.T) {
	for _, text := range []string{"0s", "100ms", "1.5s", "10s", "1m", "10m", "1m30s", "1h0m10s", "1h10m", "168h"} {
		d, err := ParseDuration(text)
		require.NoError(t, err)
		require.Equal(t, text, FormatDuration(d))
	}
}

func TestParseDurationReadsDays(t *testing.T) {
	for text, hours := range map[string]int{"7d": 168, "1d12h": 36, "1.5d": 36, "1d": 24, "0": 0, "0d": 0} {
		d, err := ParseDuration(" " + text + " ")
		require.NoError(t, err, text)
		require.Equal(t, time.Duration(hours)*time.Hour, d, text)
	}
}

func TestParseDurationDoesNotGuess(t *testing.T) {
	for _, text := range []string{"", "15", "1.5", "d", "1d12", "1d-1h", "-1s", "1M", "1w", "1,5s", "1 5s", "1 2h", "1m s", "106752d", "106751d24h"} {
		_, err := ParseDuration(text)
		require.Error(t, err, text)
	}
}
