package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/config"
)

const generatedNotice = "# Written at each start of the service, for `millrace COMMAND --config`. Edits are lost.\n"

// startEmbedded starts the broker under dir, and configures services to use it and SQLite.
func startEmbedded(dir string, services []*service) (*broker.Broker, error) {
	dir, err := filepath.Abs(dir) // so that the written files work from any directory
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	// The broker's lock comes first: it keeps a second process from touching anything in dir.
	kafka, err := broker.Start(broker.Options{Dir: filepath.Join(dir, "broker")})
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	for _, s := range services {
		if err := s.useEmbedded(dir, kafka.Addrs()); err != nil {
			kafka.Close()
			return nil, fmt.Errorf("--data: %w", err)
		}
	}
	return kafka, nil
}

// useEmbedded runs the service from the file that it writes, so the operator's tool sees the same.
func (s *service) useEmbedded(dir string, brokers []string) error {
	c := config.Default()
	c.Service = s.name
	c.Database.URL = "sqlite:" + filepath.Join(dir, s.name+".db")
	c.Kafka.Brokers = brokers
	c.Kafka.CreateTopics = config.TopicLayout{Partitions: 4, Replicas: 1}
	// Somebody is watching, and the broker is next door: recover within moments.
	c.Kafka.SessionTimeout = 6 * time.Second
	c.Forwarder.Lease = 5 * time.Second
	c.Forwarder.Backoff.Max = 2 * time.Second
	c.Inbox.Backoff.Max = 2 * time.Second

	yaml, err := c.YAML()
	if err != nil {
		return err
	}
	s.configPath = filepath.Join(dir, s.name+".yaml")
	if err := os.WriteFile(s.configPath, append([]byte(generatedNotice), yaml...), 0o600); err != nil {
		return err
	}
	return s.loadConfig()
}
