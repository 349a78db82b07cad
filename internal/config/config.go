// Package config reads, checks and prints a service's Millrace settings.
package config

import "time"

// Config mirrors millrace.Config, whose fields document each setting.
type Config struct {
	Service   string
	Database  Database
	Kafka     Kafka
	Forwarder Forwarder
	Inbox     Inbox
	Runs      Runs
	Admin     Admin
}

// Database names the database that holds the service's state and its outbox.
type Database struct {
	URL            string
	MaxConnections int
	// SlowTransaction is how long a transaction may stay open before a warning.
	SlowTransaction time.Duration
}

// Kafka describes the cluster.
type Kafka struct {
	Brokers         []string
	MaxMessageBytes int
	SessionTimeout  time.Duration
	CreateTopics    TopicLayout
	Compression     string
	Partitioner     string
	TLS             TLS
	SASL            SASL
}

// TopicLayout shapes the topics that Millrace creates. The zero value creates none.
type TopicLayout struct {
	Partitions int
	Replicas   int
}

// Forwarder tunes the sending of events.
type Forwarder struct {
	Enabled      bool
	Lease        time.Duration
	Poll         time.Duration
	Backoff      Backoff
	AlarmAge     time.Duration
	Retention    time.Duration
	DebeziumSlot string
}

// Inbox tunes the handling of events.
type Inbox struct {
	Attempts    int
	Timeout     time.Duration
	RetryParked time.Duration
	Backoff     Backoff
	Retention   time.Duration
}

// Runs tunes background work.
type Runs struct {
	Lease     time.Duration
	Poll      time.Duration
	Retention time.Duration
}

// Admin sets up health checks, metrics and the console.
type Admin struct {
	Listen string
	Token  string
	Hosts  []string
}

// Default returns the settings in force where a file is silent.
func Default() Config {
	const day, week = 24 * time.Hour, 7 * 24 * time.Hour
	return Config{
		Database: Database{MaxConnections: 20, SlowTransaction: 5 * time.Second},
		Kafka:    Kafka{MaxMessageBytes: 1_000_000, SessionTimeout: 10 * time.Second, Compression: "none", Partitioner: Murmur2},
		Forwarder: Forwarder{
			Enabled:   true,
			Lease:     15 * time.Second,
			Poll:      100 * time.Millisecond,
			Backoff:   Backoff{Min: 50 * time.Millisecond, Max: 30 * time.Second},
			AlarmAge:  time.Minute,
			Retention: week,
		},
		Inbox: Inbox{
			Attempts:    5,
			Timeout:     30 * time.Second,
			RetryParked: time.Minute,
			Backoff:     Backoff{Min: 50 * time.Millisecond, Max: 5 * time.Second},
			// Kafka's defaults keep a record for up to two weeks, and a replay can come a week after the first send.
			Retention: 30 * day,
		},
		Runs: Runs{Lease: 30 * time.Second, Poll: time.Second, Retention: week},
	}
}
