package main

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/config"
)

// flushTimeout keeps a collector that is down from holding up a stop.
const flushTimeout = 5 * time.Second

// exportTraces returns the provider that the OTEL_ variables ask for, and a function that flushes it.
func exportTraces(ctx context.Context, service string, log *slog.Logger) (trace.TracerProvider, func(), error) {
	if wanted, err := tracesWanted(); !wanted {
		return noop.NewTracerProvider(), func() {}, err
	}
	warn := func(err error) { log.Warn("cannot export traces", "error", err) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))
	origin, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", service)), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, badVariable("OTEL_RESOURCE_ATTRIBUTES", "must be name=value pairs, separated by commas")
	}
	exporter, err := newExporter(ctx)
	if err != nil {
		return nil, nil, err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(origin))
	log.Info("exporting traces")
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}

// tracesWanted reads the switches that the Go SDK leaves to its caller.
func tracesWanted() (bool, error) {
	_, disabled := firstSet("OTEL_SDK_DISABLED")
	_, exporter := firstSet("OTEL_TRACES_EXPORTER")
	if disabled == "true" || exporter == "none" {
		return false, nil
	}
	if exporter != "" && exporter != "otlp" {
		return false, badVariable("OTEL_TRACES_EXPORTER", "must be otlp or none")
	}
	name, endpoint := firstSet("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
	if endpoint == "" {
		return exporter == "otlp", nil
	}
	// The SDK would start, and send to localhost or to nowhere.
	if parsed, err := url.Parse(endpoint); err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return false, badVariable(name, "must be an http or https URL, as in http://collector:4318")
	}
	return true, nil
}

func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	switch name, protocol := firstSet("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"); protocol {
	case "", "http/protobuf", "http/json":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, badVariable(name, "must be http/protobuf, http/json or grpc")
	}
}

// firstSet returns the first of the variables that is not empty, with its value in lower case.
func firstSet(names ...string) (name, value string) {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return name, strings.ToLower(value)
		}
	}
	return "", ""
}

func badVariable(name, remedy string) error {
	return &config.Error{File: name, Err: errors.New(remedy)}
}
