// Package config declares, reads, checks and prints a service's Millrace settings.
// Package millrace gives the structs their public names.
package config

import "time"

// Config holds a service's settings. Each field has a row in [Config.keys], which names and checks it.
type Config struct {
	// Service names the producer, and is sent as each event's ce_source. It is at most
	// 128 ASCII letters, digits and characters of ".-_:/".
	Service string
	// ShutdownGrace is how long a stop lets the handlers and runs in flight finish. With 0 it cancels them at once.
	ShutdownGrace time.Duration
	Database      Database
	Kafka         Kafka
	Forwarder     Forwarder
	Inbox         Inbox
	Runs          Runs
	Admin         Admin
}

// Database names the database that holds the service's state and its outbox.
type Database struct {
	// URL is postgres://user:password@host/database or sqlite:path. It may be empty
	// if the caller brings its own *sql.DB.
	URL string
	// PasswordFile holds PostgreSQL's password, and is read for each new connection.
	PasswordFile string
	// MaxConnections bounds the pool that Millrace opens.
	MaxConnections int
	// SlowTransaction is how long a transaction may stay open before a warning.
	SlowTransaction time.Duration
	// Prepare keeps repeated statements prepared on the connections that Millrace opens, unless they lead to a pooler.
	// A statement of yours is not kept if an argument's type can lose information, as real, date and timestamp can,
	// or is one of your own, such as an enum. Nor is it kept if its text holds a time, after a SET in its
	// transaction, on Client.DB or under NewIdempotent. With false, not even Millrace's own statements are kept.
	Prepare bool
}

// Kafka describes the cluster.
type Kafka struct {
	// Brokers are host:port addresses. A process that only publishes needs none.
	Brokers []string
	// MaxMessageBytes is the size above which Publish refuses an event.
	MaxMessageBytes int
	// MaxRequestBytes is the brokers' limit on a whole request. With 0 it is Kafka's default, 100 MiB.
	MaxRequestBytes int
	// FetchBytes is how much a consumer asks of one partition in one fetch, from 1024 to 100000000.
	// With 0, Millrace divides 5.5 MiB among the partitions, and asks 16 KiB to 1 MiB of each.
	FetchBytes int
	// SessionTimeout is how soon a dead consumer's partitions move to a peer.
	SessionTimeout time.Duration
	// CreateTopics, unless it is zero, has Millrace create the topics that are missing.
	CreateTopics TopicLayout
	// Compression of what is sent is none, gzip, snappy, lz4 or zstd.
	Compression string
	// Partitioner is murmur2, which places keys as the Java client does, or sarama, which
	// keeps sarama's default FNV-1a. Changing it moves keys: drain the topics first.
	Partitioner string
	// TLS encrypts the connections to the brokers.
	TLS TLS
	// SASL logs in to the brokers.
	SASL SASL
}

// The values of kafka.sasl.mechanism and kafka.partitioner that code tells apart, in lower case.
const (
	Plain             = "plain"
	ScramSHA512       = "scram-sha-512"
	OAuthBearer       = "oauthbearer"
	SaramaPartitioner = "sarama"
)

// TopicLayout shapes the topics that Millrace creates. The zero value creates none.
type TopicLayout struct {
	// Partitions is how many partitions each new topic has.
	Partitions int
	// Replicas is how many brokers keep a copy of each partition.
	Replicas int
}

// TLS encrypts the connections to Kafka. Its files are PEM. Open checks them, and
// each new connection reads them again.
type TLS struct {
	// Enabled must be true for any other field to be set.
	Enabled bool
	// CAFile holds the authorities to trust in place of the system's.
	CAFile string
	// CertFile holds a client certificate, for mutual TLS.
	CertFile string
	// KeyFile holds that certificate's unencrypted key.
	KeyFile string
	// ServerName is expected in every broker's certificate in place of that broker's host.
	ServerName string
}

// SASL logs in to Kafka, by password or by token. The zero value does not log in.
type SASL struct {
	// Mechanism is plain, scram-sha-256, scram-sha-512 or oauthbearer, in any case.
	Mechanism string
	// Username is the account, for plain and SCRAM.
	Username string
	// Password is that account's password.
	Password string
	// PasswordFile takes the place of Password. Each new connection reads it again.
	PasswordFile string
	// TokenFile holds the token for oauthbearer. Each login reads it again.
	TokenFile string
	// TokenURL takes the place of TokenFile: an OAuth issuer's endpoint, which gives tokens
	// for ClientID and ClientSecret. It must be https, unless it is on loopback.
	TokenURL string
	// ClientID names this service to the issuer.
	ClientID string
	// ClientSecret proves ClientID to the issuer.
	ClientSecret string
	// Scope is what to ask the issuer for, with spaces between several.
	Scope string
	// AllowCleartext lets plain and oauthbearer send their secret with no TLS, to brokers off loopback.
	AllowCleartext bool
}

// Forwarder tunes the sending of events from the outbox to Kafka.
type Forwarder struct {
	// Enabled is whether Run forwards. Turn it off where another process does.
	Enabled bool
	// Lease is how long a dead forwarder's events wait for a peer. It is at least 2s,
	// so that the timeouts derived from it fit.
	Lease time.Duration
	// Poll is how often to look for commits that sent no wake-up.
	Poll time.Duration
	// Backoff bounds the wait after a failed send.
	Backoff Backoff
	// AlarmAge is the age at which an unsent event raises the alarm.
	AlarmAge time.Duration
	// Retention is how long sent events are kept. Zero deletes each once it is sent.
	Retention time.Duration
	// SkippedRetention is how long skipped events are kept, and no less than Retention. Zero keeps them for ever.
	SkippedRetention time.Duration
	// DebeziumSlot names the replication slot of a Debezium connector that sends the events
	// instead. The forwarder then only records them as sent, once that slot has passed them.
	DebeziumSlot string
}

// Inbox tunes the handling of events.
type Inbox struct {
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
	// SkippedRetention is how long skipped events are kept. Zero keeps them for ever.
	SkippedRetention time.Duration
	// Concurrency is how many transactions this process may run at once, on any aggregates,
	// up to 1000. Zero runs one at a time in each partition.
	Concurrency int
	// Batch is how many events that are already waiting may share one transaction, up to 5000.
	// Zero leaves it unset, which means 1 under Handle and 500 under HandleBatch.
	Batch int
	// AlarmAge is how long an event may wait in Kafka before its consumer counts as behind.
	// Zero means forwarder.alarm_age.
	AlarmAge time.Duration
}

// The upper bounds of inbox.concurrency and inbox.batch.
const (
	MaxConcurrency = 1000
	MaxBatch       = 5000
)

// Runs tunes background work.
type Runs struct {
	// Lease is how long a dead worker's run waits for a peer. It is at least 2s.
	Lease time.Duration
	// Poll is how often to look for runs that are due.
	Poll time.Duration
	// Retention is how long finished runs are kept.
	Retention time.Duration
}

// Admin sets up health checks, metrics and the console.
type Admin struct {
	// Listen is the host:port that serves /healthz, /readyz, /metrics and the console.
	// Empty serves nothing.
	Listen string
	// Token guards the console. Without one, only health and metrics are served.
	Token string
	// Hosts are the names by which the console may be reached, besides localhost and IP addresses.
	Hosts []string
}

// Backoff bounds the wait between attempts, which doubles from Min to Max, with jitter.
type Backoff struct {
	// Min is the first wait.
	Min time.Duration
	// Max is the longest wait.
	Max time.Duration
}

// Default returns the settings in force where a file is silent.
func Default() Config {
	const day = 24 * time.Hour
	return Config{
		ShutdownGrace: 20 * time.Second,
		Database:      Database{MaxConnections: 20, SlowTransaction: 5 * time.Second, Prepare: true},
		Kafka:         Kafka{MaxMessageBytes: 1_000_000, SessionTimeout: 10 * time.Second, Compression: "none", Partitioner: "murmur2"},
		Forwarder: Forwarder{
			Enabled:   true,
			Lease:     15 * time.Second,
			Poll:      100 * time.Millisecond,
			Backoff:   Backoff{Min: 50 * time.Millisecond, Max: 30 * time.Second},
			AlarmAge:  time.Minute,
			Retention: 7 * day,
		},
		Inbox: Inbox{
			Attempts:    5,
			Timeout:     30 * time.Second,
			RetryParked: time.Minute,
			Backoff:     Backoff{Min: 50 * time.Millisecond, Max: 5 * time.Second},
			Retention:   30 * day,
		},
		Runs: Runs{Lease: 30 * time.Second, Poll: time.Second, Retention: 7 * day},
	}
}
