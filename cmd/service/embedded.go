package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/handlers/calculator"
)

const generatedNotice = "# Written at each start of the service, for `millrace COMMAND --config`. Edits are lost.\n"

// startEmbedded configures services to use SQLite and the broker under --data. The broker runs
// in the calculator's process; in any other, the one returned is nil.
func startEmbedded(ctx context.Context, f flags, services []*service, log *slog.Logger) (kafka *broker.Broker, err error) {
	dir, err := filepath.Abs(f.data) // so that the written files work from any directory
	if err != nil {
		return nil, err
	}
	var brokers []string
	if find(services, calculator.Name) != nil {
		// The broker's lock comes first: it keeps a second calculator from touching anything in dir.
		if kafka, err = startBroker(dir, len(f.only) > 0); err != nil {
			return nil, err
		}
		brokers = kafka.Addrs()
	} else if brokers, err = awaitBroker(ctx, dir, log); err != nil {
		return nil, err
	}
	for _, s := range services {
		err = errors.Join(err, s.useEmbedded(dir, brokers))
	}
	return kafka, err
}

func (s *service) embeddedConfig(dir string) config.Config {
	c := config.Default()
	c.Service = s.name
	c.Database.URL = "sqlite:" + filepath.Join(dir, s.name+".db")
	c.Kafka.CreateTopics = config.TopicLayout{Partitions: 4, Replicas: 1}
	// Somebody is watching, and the broker is next door: recover within moments.
	c.Kafka.SessionTimeout = 3 * time.Second
	c.Forwarder.Lease = 3 * time.Second
	c.Forwarder.Backoff.Max = 250 * time.Millisecond
	c.Inbox.Backoff.Max = 2 * time.Second
	c.Runs.Lease = 3 * time.Second
	// Each commit wakes its own forwarder, so an idle one need not look often.
	c.Forwarder.Poll = 2 * time.Second
	return c
}

// useEmbedded runs the service from the file that it writes, so the operator's tool sees the same.
func (s *service) useEmbedded(dir string, brokers []string) error {
	c := s.embeddedConfig(dir)
	c.Kafka.Brokers = brokers
	yaml, err := c.YAML()
	if err != nil {
		return err
	}
	s.configPath = filepath.Join(dir, s.name+".yaml")
	if err := replaceFile(s.configPath, generatedNotice+string(yaml)); err != nil {
		return err
	}
	return s.loadConfig()
}

// replaceFile goes by way of a rename, so that no other process reads half a file.
func replaceFile(path, text string) error {
	draft := path + "." + strconv.Itoa(os.Getpid())
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
