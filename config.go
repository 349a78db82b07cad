package millrace

import (
	"time"

	"github.com/millrace/millrace/internal/config"
)

// Config holds a service's settings. Get one from [LoadConfig], or from [DefaultConfig]
// and set what differs: a zero field is never replaced by its default.
type Config struct {
	// Service names the producer, and is sent as each event's ce_source. It is at most
	// 128 ASCII letters, digits and characters of ".-_:/".
	Service   string
	Database  DatabaseConfig
	Kafka     KafkaConfig
	Forwarder ForwarderConfig
	Inbox     InboxConfig
	Runs      RunsConfig
	Admin     AdminConfig
}

// DatabaseConfig names the database that holds the service's state and its outbox.
type DatabaseConfig struct {
	// URL is postgres://user:password@host/database or sqlite:path. It may be empty
	// if the caller brings its own *sql.DB.
	URL string
	// MaxConnections bounds the pool that Millrace opens.
	MaxConnections int
	// SlowTransaction is how long a transaction may stay open before a warning.
	SlowTransaction time.Duration
}

// KafkaConfig describes the cluster.
type KafkaConfig struct {
	// Brokers are host:port addresses. A process that only publishes needs none.
	Brokers []string
	// MaxMessageBytes is the size above which Publish refuses an event.
	MaxMessageBytes int
	// SessionTimeout is how soon a dead consumer's partitions move to a peer.
	SessionTimeout time.Duration
	// CreateTopics, unless it is zero, has Millrace create the topics that are missing.
	CreateTopics TopicLayout
	// Compression of what is sent is none, gzip, snappy, lz4 or zstd.
	Compression string
	// Partitioner is murmur2, which places keys as the Java client does, or sarama, which
	// keeps sarama's default FNV-1a. Changing it moves keys: drain the topics first.
	Partitioner string
	TLS         TLSConfig
	SASL        SASLConfig
}

// TLSConfig encrypts the connections to Kafka. Its files are PEM. [Open] checks them, and
// each new connection reads them again.
type TLSConfig struct {
	// Enabled must be true for any other field to be set.
	Enabled bool
	// CAFile holds the authorities to trust in place of the system's.
	CAFile string
	// CertFile and KeyFile hold a client certificate and its unencrypted key, for mutual TLS.
	CertFile string
	KeyFile  string
	// ServerName is expected in every broker's certificate in place of that broker's host.
	ServerName string
}

// SASLConfig logs in to Kafka. Set all of it or none.
type SASLConfig struct {
	// Mechanism is plain, scram-sha-256 or scram-sha-512, in any case.
	Mechanism string
	Username  string
	Password  string
}

// TopicLayout shapes the topics that Millrace creates. The zero value creates none.
type TopicLayout struct {
	Partitions int
	Replicas   int
}

// ForwarderConfig tunes the sending of events from the outbox to Kafka.
type ForwarderConfig struct {
	// Enabled is whether Run forwards. Turn it off where another process does.
	Enabled bool
	// Lease is how long a dead forwarder's events wait for a peer. It is at least 2s.
	Lease time.Duration
	// Poll is how often to look for commits that sent no wake-up.
	Poll time.Duration
	// Backoff bounds the wait after a failed send.
	Backoff Backoff
	// AlarmAge is the age at which an unsent event raises the alarm.
	AlarmAge time.Duration
	// Retention is how long sent events are kept. Zero deletes each once it is sent.
	Retention time.Duration
	// DebeziumSlot names the replication slot of a Debezium connector that sends the events
	// instead. The forwarder then only records them as sent, once that slot has passed them.
	DebeziumSlot string
}

// InboxConfig tunes the handling of events.
type InboxConfig struct {
	// Attempts is how many times a handler may fail before the event is parked.
	Attempts int
	// Timeout is the time limit of one call of a handler.
	Timeout time.Duration
	// RetryParked is how often a parked event is tried again. Zero leaves it to an operator.
	RetryParked time.Duration
	// Backoff bounds the wait between attempts.
	Backoff Backoff
	// Retention is how long a handled event is remembered. A later repeat takes effect again.
	// The default of 30 days outlasts a replay of a week-old event, which Kafka's defaults
	// then keep for up to 14 days.
	Retention time.Duration
}

// RunsConfig tunes background work.
type RunsConfig struct {
	// Lease is how long a dead worker's run waits for a peer. It is at least 2s.
	Lease time.Duration
	// Poll is how often to look for runs that are due.
	Poll time.Duration
	// Retention is how long finished runs are kept.
	Retention time.Duration
}

// AdminConfig sets up health checks, metrics and the console.
type AdminConfig struct {
	// Listen is the host:port that serves /healthz, /readyz, /metrics and the console.
	// Empty serves nothing.
	Listen string
	// Token guards the console. Without one, the console is served on loopback only.
	Token string
	// Hosts are the names by which the console may be reached, besides localhost and IP addresses.
	Hosts []string
}

// Backoff bounds the wait between attempts, which doubles from Min to Max, with jitter.
type Backoff struct {
	Min time.Duration
	Max time.Duration
}

// DefaultConfig returns the settings in force where a file is silent. It names no
// service, database or broker.
func DefaultConfig() Config {
	return publicConfig(config.Default())
}

// LoadConfig reads a YAML file over the defaults, and expands ${VAR} in its values from
// the environment. An unknown key, a bad value or an unset variable is an error that
// names the file, the line and the key, and never shows a secret.
func LoadConfig(path string) (Config, error) {
	loaded, err := config.Load(path)
	if err != nil {
		return Config{}, err
	}
	return publicConfig(loaded), nil
}

func (c Config) internal() config.Config {
	return config.Config{
		Service:  c.Service,
		Database: config.Database(c.Database),
		Kafka: config.Kafka{
			Brokers:         c.Kafka.Brokers,
			MaxMessageBytes: c.Kafka.MaxMessageBytes,
			SessionTimeout:  c.Kafka.SessionTimeout,
			CreateTopics:    config.TopicLayout(c.Kafka.CreateTopics),
			Compression:     c.Kafka.Compression,
			Partitioner:     c.Kafka.Partitioner,
			TLS:             config.TLS(c.Kafka.TLS),
			SASL:            config.SASL(c.Kafka.SASL),
		},
		Forwarder: config.Forwarder{
			Enabled:      c.Forwarder.Enabled,
			Lease:        c.Forwarder.Lease,
			Poll:         c.Forwarder.Poll,
			Backoff:      config.Backoff(c.Forwarder.Backoff),
			AlarmAge:     c.Forwarder.AlarmAge,
			Retention:    c.Forwarder.Retention,
			DebeziumSlot: c.Forwarder.DebeziumSlot,
		},
		Inbox: config.Inbox{
			Attempts:    c.Inbox.Attempts,
			Timeout:     c.Inbox.Timeout,
			RetryParked: c.Inbox.RetryParked,
			Backoff:     config.Backoff(c.Inbox.Backoff),
			Retention:   c.Inbox.Retention,
		},
		Runs:  config.Runs(c.Runs),
		Admin: config.Admin(c.Admin),
	}
}

func publicConfig(c config.Config) Config {
	return Config{
		Service:  c.Service,
		Database: DatabaseConfig(c.Database),
		Kafka: KafkaConfig{
			Brokers:         c.Kafka.Brokers,
			MaxMessageBytes: c.Kafka.MaxMessageBytes,
			SessionTimeout:  c.Kafka.SessionTimeout,
			CreateTopics:    TopicLayout(c.Kafka.CreateTopics),
			Compression:     c.Kafka.Compression,
			Partitioner:     c.Kafka.Partitioner,
			TLS:             TLSConfig(c.Kafka.TLS),
			SASL:            SASLConfig(c.Kafka.SASL),
		},
		Forwarder: ForwarderConfig{
			Enabled:      c.Forwarder.Enabled,
			Lease:        c.Forwarder.Lease,
			Poll:         c.Forwarder.Poll,
			Backoff:      Backoff(c.Forwarder.Backoff),
			AlarmAge:     c.Forwarder.AlarmAge,
			Retention:    c.Forwarder.Retention,
			DebeziumSlot: c.Forwarder.DebeziumSlot,
		},
		Inbox: InboxConfig{
			Attempts:    c.Inbox.Attempts,
			Timeout:     c.Inbox.Timeout,
			RetryParked: c.Inbox.RetryParked,
			Backoff:     Backoff(c.Inbox.Backoff),
			Retention:   c.Inbox.Retention,
		},
		Runs:  RunsConfig(c.Runs),
		Admin: AdminConfig(c.Admin),
	}
}
