package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace"
)

const millraceName = "millrace"

// millraceForward is `millrace forward` at its default settings.
func millraceForward() contender {
	return contender{name: millraceName, load: loadMillrace, command: millraceCommand, writer: millraceWriter}
}

// millraceEmbedded forwards from the process that commits.
func millraceEmbedded() contender {
	return contender{name: millraceName, load: loadMillrace, writer: func(ctx context.Context, t *trial) (writer, error) {
		return runningWriter(ctx, t, millraceConfig(t.url, t.kafka.addrs))
	}}
}

func runningWriter(ctx context.Context, t *trial, cfg millrace.Config) (writer, error) {
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	t.onClose(client.Close)
	t.background(ctx, client.Run)
	return commandWriter(client, t.topic), nil
}

// millraceWriter leaves forwarding to another process.
func millraceWriter(ctx context.Context, t *trial) (writer, error) {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return nil, err
	}
	t.onClose(client.Close)
	return commandWriter(client, t.topic), nil
}

func commandWriter(client *millrace.Client, topic string) writer {
	return func(ctx context.Context, e event, beforeCommit func()) error {
		return client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			defer beforeCommit()
			if _, err := tx.ExecContext(ctx, changeAccount, e.key); err != nil {
				return err
			}
			return tx.Publish(ctx, e.forMillrace(topic))
		})
	}
}

func (e event) forMillrace(topic string) millrace.Event {
	return millrace.Event{ID: e.id, Topic: topic, Key: e.key, Type: eventType, Payload: e.payload}
}

func millraceConfig(url string, brokers []string) millrace.Config {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "bench", url, brokers
	return cfg
}

func loadMillrace(ctx context.Context, t *trial, series events) error {
	client, err := openMillrace(ctx, t)
	if err != nil {
		return err
	}
	defer client.Close()
	return publish(ctx, client, t.topic, series)
}

func openMillrace(ctx context.Context, t *trial) (*millrace.Client, error) {
	cfg := millraceConfig(t.url, t.kafka.addrs)
	cfg.Forwarder.Enabled = false // forwarders are processes of their own
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := client.Migrate(ctx); err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return client, nil
}

func publish(ctx context.Context, client *millrace.Client, topic string, series events) error {
	for batch := range series.batches() {
		converted := make([]millrace.Event, len(batch))
		for i, e := range batch {
			converted[i] = e.forMillrace(topic)
		}
		err := client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, converted...) })
		if err != nil {
			return err
		}
	}
	return nil
}

// writeConfig returns the path of a forwarder's file. The settings are the inside of a YAML mapping.
func writeConfig(t *trial, instance int, brokers []string, forwarderSettings string) (string, error) {
	config := filepath.Join(t.dir, fmt.Sprintf("millrace-%d.yaml", instance))
	yaml := fmt.Sprintf("service: bench\ndatabase:\n  url: %q\nkafka:\n  brokers: %q\n", t.url, strings.Join(brokers, ","))
	if forwarderSettings != "" {
		yaml += "forwarder: {" + forwarderSettings + "}\n"
	}
	return config, os.WriteFile(config, []byte(yaml), 0o600)
}

func millraceCommand(t *trial, instance int) ([]string, error) {
	return millraceCommandWith(t, instance, t.kafka.addrs, "")
}

func millraceCommandWith(t *trial, instance int, brokers []string, forwarderSettings string) ([]string, error) {
	config, err := writeConfig(t, instance, brokers, forwarderSettings)
	if err != nil {
		return nil, err
	}
	if t.programs.profileDir == "" {
		return []string{t.programs.millrace, "forward", "--config", config}, nil
	}
	profile := filepath.Join(t.programs.profileDir, fmt.Sprintf("%s-%d.pprof", t.name, instance))
	return t.programs.role("profile", config, profile), nil
}

// forwardProfiled stands in for `millrace forward`, which has no profiler.
func forwardProfiled(ctx context.Context, configFile, profileFile string) error {
	cfg, err := millrace.LoadConfig(configFile)
	if err != nil {
		return err
	}
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	return profileTo(profileFile, func() error { return client.Run(ctx) })
}
