// Package telemetry is one client's logs, metrics and traces.
package telemetry

import (
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// Telemetry is handed to every part of a client.
type Telemetry struct {
	Log *slog.Logger
	// Quiet is Log for loops: it repeats a message only now and then.
	Quiet   *slog.Logger
	Metrics *Metrics
	Stalls  *Stalls
	Tracer  trace.Tracer
}

// New returns the telemetry of the named service.
func New(service string, log *slog.Logger, traces trace.TracerProvider) *Telemetry {
	log = log.With("service", service)
	metrics := newMetrics()
	return &Telemetry{
		Log:     log,
		Quiet:   slog.New(newQuietHandler(log.Handler())),
		Metrics: metrics,
		Stalls:  &Stalls{After: time.Minute, log: log, gauge: metrics.stalled, lasting: map[string]map[*Watch]Stall{}},
		Tracer:  traces.Tracer("github.com/millrace/millrace"),
	}
}
