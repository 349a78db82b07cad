package telemetry

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace/noop"
)

func watched(t *testing.T, test func(t *testing.T, stalls *Stalls, logs *strings.Builder)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var logs strings.Builder
		test(t, New("lending", slog.New(slog.NewTextHandler(&logs, nil)), noop.NewTracerProvider()).Stalls, &logs)
	})
}

func failFor(d time.Duration, watches ...*Watch) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second) {
		for _, w := range watches {
			w.Failed(errors.New("the disk is full"))
		}
	}
}

func TestALoopIsStalledUntilAllItsWatchesPass(t *testing.T) {
	watched(t, func(t *testing.T, stalls *Stalls, logs *strings.Builder) {
		one, other := stalls.Watch("runs"), stalls.Watch("runs")
		failFor(2*stalls.After, one, other)
		one.Passed()
		require.Len(t, stalls.Current(), 1)
		require.Equal(t, "the disk is full", stalls.Current()[0].Cause)
		other.Passed()
		require.Empty(t, stalls.Current())
		require.Equal(t, 1, strings.Count(logs.String(), "alarm raised"))
		require.Equal(t, 1, strings.Count(logs.String(), "alarm cleared"))
	})
}

func TestFailuresWithProgressBetweenThemAreNoStall(t *testing.T) {
	watched(t, func(t *testing.T, stalls *Stalls, logs *strings.Builder) {
		w := stalls.Watch("runs")
		for range 5 {
			failFor(stalls.After/2, w)
			w.Passed()
		}
		require.Empty(t, logs.String())
	})
}

func TestAnAbandonedWatchIsForgotten(t *testing.T) {
	watched(t, func(t *testing.T, stalls *Stalls, logs *strings.Builder) {
		failFor(2*stalls.After, stalls.Watch("runs"))
		time.Sleep(forgetAfter)
		require.Empty(t, stalls.Current())
		require.Contains(t, logs.String(), "alarm cleared")
	})
}
