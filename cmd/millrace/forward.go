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
frees its leases and exits with 0. With --json, its log is JSON.`,
		Example: "  millrace forward --config service.yaml",
		Args:    cobra.NoArgs,
		RunE:    t.withConfig(t.forward),
	})
}

func (t *tool) forward(ctx context.Context, _ config.Config, _ []string) error {
	cfg, err := millrace.LoadConfig(t.configPath)
	if err != nil {
		return err
	}
	if len(cfg.Kafka.Brokers) == 0 && cfg.Forwarder.DebeziumSlot == "" {
		return &config.Error{File: t.configPath, Key: "kafka.brokers", Err: errors.New("is required to forward")}
	}
	cfg.Forwarder.Enabled = true
	log := t.logger()
	client, err := millrace.Open(ctx, cfg, millrace.WithLogger(log))
	if err != nil {
		return err
	}
	defer client.Close()
	log.Info("forwarding", "service", cfg.Service, "brokers", cfg.Kafka.Brokers)
	return client.Run(ctx)
}
