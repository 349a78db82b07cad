package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
)

func (t *tool) forwardCommand() *cobra.Command {
	return t.offerJSON(&cobra.Command{
		Use:   "forward",
		Short: "Send the outbox's events to Kafka until stopped",
		Long: `Send the outbox's events to Kafka until stopped, whatever forwarder.enabled says.

Any number of forwarders may share an outbox. This one starts with Kafka down, and outlives
outages of Kafka and of the database. On SIGTERM or Ctrl-C it finishes what is in flight,
frees its leases and exits with 0. With --json, its log is JSON.
It serves admin.listen too, so on the service's own host give it another address.

It exports traces if OTEL_EXPORTER_OTLP_ENDPOINT is set, and follows the other OTEL_ variables.`,
		Example: "  millrace forward --config service.yaml",
		Args:    cobra.NoArgs,
		RunE:    t.withConfig(t.forward),
	})
}

func (t *tool) forward(ctx context.Context, cfg config.Config, _ []string) error {
	if len(cfg.Kafka.Brokers) == 0 && cfg.Forwarder.DebeziumSlot == "" {
		return &config.Error{File: t.configPath, Key: "kafka.brokers", Err: errors.New("is required to forward: give it in the file, or set MILLRACE_KAFKA_BROKERS")}
	}
	cfg.Forwarder.Enabled = true
	log := t.logger()
	traces, flush, err := exportTraces(ctx, cfg.Service, log)
	if err != nil {
		return err
	}
	defer flush()
	client, err := millrace.Open(ctx, millrace.Config(cfg), millrace.WithLogger(log), millrace.WithTracerProvider(traces))
	if err != nil {
		return err
	}
	defer client.Close()
	log.Info("forwarding", "service", cfg.Service, "brokers", cfg.Kafka.Brokers)
	return client.Run(ctx)
}
