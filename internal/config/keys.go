package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// MinLease is the shortest lease that the timeouts derived from it still fit into.
const MinLease = 2 * time.Second

// keys is the one list of settings: it drives loading, validation and printing.
func (c *Config) keys() []Key {
	const tick = time.Millisecond
	return slices.Concat([]Key{
		Text("service", &c.Service).Checked(func() error { return checkService(c.Service) }).Required(),
		DatabaseURL("database.url", &c.Database.URL).Required(),
		Int("database.max_connections", &c.Database.MaxConnections, 1, math.MaxInt32),
		Duration("database.slow_transaction", &c.Database.SlowTransaction, tick),
		Addresses("kafka.brokers", &c.Kafka.Brokers),
		Int("kafka.max_message_bytes", &c.Kafka.MaxMessageBytes, 1, 100_000_000),
		Duration("kafka.session_timeout", &c.Kafka.SessionTimeout, tick),
		topicLayout("kafka.create_topics", &c.Kafka.CreateTopics),
	}, c.Kafka.clientKeys(), []Key{
		Bool("forwarder.enabled", &c.Forwarder.Enabled),
		Duration("forwarder.lease", &c.Forwarder.Lease, MinLease),
		Duration("forwarder.poll", &c.Forwarder.Poll, tick),
		Duration("forwarder.backoff.min", &c.Forwarder.Backoff.Min, tick).Checked(ordered(&c.Forwarder.Backoff)),
		Duration("forwarder.backoff.max", &c.Forwarder.Backoff.Max, tick).Checked(ordered(&c.Forwarder.Backoff)),
		Duration("forwarder.alarm_age", &c.Forwarder.AlarmAge, tick),
		Duration("forwarder.retention", &c.Forwarder.Retention, 0),
		Text("forwarder.debezium_slot", &c.Forwarder.DebeziumSlot),
		Int("inbox.attempts", &c.Inbox.Attempts, 1, math.MaxInt32),
		Duration("inbox.timeout", &c.Inbox.Timeout, tick),
		Duration("inbox.retry_parked", &c.Inbox.RetryParked, 0),
		Duration("inbox.backoff.min", &c.Inbox.Backoff.Min, tick).Checked(ordered(&c.Inbox.Backoff)),
		Duration("inbox.backoff.max", &c.Inbox.Backoff.Max, tick).Checked(ordered(&c.Inbox.Backoff)),
		Duration("inbox.retention", &c.Inbox.Retention, tick),
		Duration("runs.lease", &c.Runs.Lease, MinLease),
		Duration("runs.poll", &c.Runs.Poll, tick),
		Duration("runs.retention", &c.Runs.Retention, tick),
		ListenAddress("admin.listen", &c.Admin.Listen),
		Secret("admin.token", &c.Admin.Token),
		hostNames("admin.hosts", &c.Admin.Hosts),
	})
}

// Load reads the YAML file at path over the defaults. Its error is an *Error.
func Load(path string) (Config, error) {
	c := Default()
	if err := Read(path, c.keys()); err != nil {
		return Config{}, err
	}
	return c, nil
}

// Validate checks settings built in Go, which may leave out the database and the brokers.
// Unlike Load, it reads the certificate files. Its error is an *Error that names the YAML key.
func (c Config) Validate() error {
	for _, key := range c.keys() {
		err := key.check()
		if errors.As(err, new(zeroError)) {
			err = fmt.Errorf("is zero, but %w: start from millrace.DefaultConfig()", err)
		}
		if err != nil {
			return &Error{Key: key.name, Err: err}
		}
	}
	_, err := c.Kafka.TLS.Load()
	return err
}
