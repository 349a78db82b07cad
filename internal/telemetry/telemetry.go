// Package telemetry is one client's logs, metrics and traces.
package telemetry

import (
	"log/slog"

	"go.opentelemetry.io/otel/trace"
)

// Telemetry is handed to every part of a client.
type Telemetry struct {
	Log *slog.Logger
	// Quiet is Log for loops: it repeats a message only now and then.
	Quiet   *slog.Logger
	Metrics *Metrics
	Tracer  trace.Tracer
}

// New returns the telemetry of the named service.
func New(service string, log *slog.Logger, traces trace.TracerProvider) *Telemetry {
	log = log.With("service", service)
	return &Telemetry{
		Log:     log,
		Quiet:   slog.New(newQuietHandler(log.Handler())),
		Metrics: newMetrics(),
		Tracer:  traces.Tracer("github.com/millrace/millrace"),
	}
}
