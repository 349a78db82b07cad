package telemetry

import (
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace/noop"
)

func TestWatermillsErrorsDoNotStormTheLog(t *testing.T) {
	var out strings.Builder
	log := New("lending", slog.New(slog.NewTextHandler(&out, nil)), noop.NewTracerProvider()).Watermill()
	for i := range 100 {
		log.With(watermill.LogFields{"topic": "loans"}).Error("Panic recovered in handler. Stack: goroutine "+strconv.Itoa(i), errors.New("boom"), nil)
	}
	require.Equal(t, 1, strings.Count(out.String(), "\n"))
	require.Contains(t, out.String(), `topic=loans error=boom stack="goroutine 0"`)
}
