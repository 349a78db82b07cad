package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

// The styles of the program in the directory "consumer".
const (
	styleHandle      = "handle"
	styleHandleBatch = "handle-batch"
	styleRouter      = "router"
	styleByHand      = "by-hand"
	stylePrepared    = "prepared"
	stylePgx         = "pgx"
	styleByHandOnPgx = "by-hand-pgx"
	styleAckOnly     = "ack-only"
)

// A consumer is one way to move events from Kafka to their effects, as a process of its own.
type consumer struct {
	style       string
	released    bool          // built against the release
	inbox       string        // settings, as the inside of a YAML mapping
	connections int           // if not Millrace's default
	delay       time.Duration // for each event
	link        *slowLink     // if set, it reaches the broker through this
}

func (c consumer) String() string {
	parts := []string{c.style}
	if c.inbox != "" {
		parts = append(parts, c.inbox)
	}
	if c.connections > 0 {
		parts = append(parts, fmt.Sprint("max_connections: ", c.connections))
	}
	return strings.Join(parts, ", ")
}

// start has the consumer apply the trial's topic to a table of effects.
func (c consumer) start(ctx context.Context, t *trial, to effects, flags ...string) (*proctest.Process, error) {
	program, err := t.programs.own(ctx, "consumer", c.released)
	if err != nil {
		return nil, err
	}
	if c.connections == 0 {
		c.connections = millrace.DefaultConfig().Database.MaxConnections
	}
	brokers := t.kafka.addrs
	if c.link != nil {
		brokers = []string{c.link.proxy.Addr()}
	}
	yaml := fmt.Sprintf("service: consumer\ndatabase: {url: %q, max_connections: %d}\nkafka: {brokers: %q}\ninbox: {%s}\n",
		to.url, c.connections, strings.Join(brokers, ","), c.inbox)
	config := filepath.Join(t.dir, "consumer.yaml")
	if err := os.WriteFile(config, []byte(yaml), 0o600); err != nil {
		return nil, err
	}
	command := []string{program, "-config", config, "-style", c.style, "-name", consumerName, "-topic", t.topic, "-delay", c.delay.String()}
	if t.programs.profileDir != "" {
		command = append(command, "-cpuprofile", filepath.Join(t.programs.profileDir, t.name+".pprof"))
	}
	if err := t.settle(ctx); err != nil {
		return nil, err
	}
	return t.launchMetered(append(command, flags...))
}
