package millrace

import (
	"log/slog"
	"time"

	"github.com/millrace/millrace/internal/config"
)

// Config holds a service's settings. Get one from [LoadConfig], or from [DefaultConfig] and set
// what differs: a zero field is never replaced by its default.
//
// The comment on each section's type lists that section's fields. Beside each is its key in the YAML
// file, and its default unless that is zero.
type Config struct {
	// Service names the producer, and is sent as each event's ce_source. It is at most
	// 128 ASCII letters, digits and characters of ".-_:/".
	Service string
	// ShutdownGrace is how long a stop lets the handlers and runs in flight finish. The default is 20s.
	ShutdownGrace time.Duration
	// Database holds the service's state and its outbox.
	Database DatabaseConfig
	// Kafka is the cluster that carries the events.
	Kafka KafkaConfig
	// Forwarder tunes the sending of events.
	Forwarder ForwarderConfig
	// Inbox tunes the handling of events.
	Inbox InboxConfig
	// Runs tunes jobs and schedules.
	Runs RunsConfig
	// Admin sets up health checks, metrics and the console.
	Admin AdminConfig
}

// go doc shows no fields for an alias, so each comment below lists them. A test holds the lists to
// internal/config, and prints the right text when one differs.

// DatabaseConfig names the database that holds the service's state and its outbox. It is the
// section database, and has these fields:
//
//	// URL is postgres://user:password@host/database or sqlite:path. It may be empty
//	// if the caller brings its own *sql.DB.
//	URL string // url
//	// PasswordFile holds PostgreSQL's password, and is read for each new connection.
//	PasswordFile string // password_file
//	// MaxConnections bounds the pool that Millrace opens.
//	MaxConnections int // max_connections: 20
//	// SlowTransaction is how long a transaction may stay open before a warning.
//	SlowTransaction time.Duration // slow_transaction: 5s
//	// Prepare keeps repeated statements prepared on the connections that Millrace opens, unless they lead to a pooler.
//	// A statement of yours is not kept if an argument's type can lose information, as real, date and timestamp can,
//	// or is one of your own, such as an enum. Nor is it kept if its text holds a time, after a SET in its
//	// transaction, on Client.DB or under NewIdempotent. With false, not even Millrace's own statements are kept.
//	Prepare bool // prepare: true
type DatabaseConfig = config.Database

// KafkaConfig describes the cluster. It is the section kafka, and has these fields:
//
//	// Brokers are host:port addresses. A process that only publishes needs none.
//	Brokers []string // brokers
//	// MaxMessageBytes is the size above which Publish refuses an event.
//	MaxMessageBytes int // max_message_bytes: 1000000
//	// MaxRequestBytes is the brokers' limit on a whole request. With 0 it is Kafka's default, 100 MiB.
//	MaxRequestBytes int // max_request_bytes
//	// FetchBytes is how much a consumer asks of one partition in one fetch, from 1024 to 100000000.
//	// With 0, Millrace divides 5.5 MiB among the partitions, and asks 16 KiB to 1 MiB of each.
//	FetchBytes int // fetch_bytes
//	// SessionTimeout is how soon a dead consumer's partitions move to a peer.
//	SessionTimeout time.Duration // session_timeout: 10s
//	// CreateTopics, unless it is zero, has Millrace create the topics that are missing.
//	CreateTopics TopicLayout // create_topics
//	// Compression of what is sent is none, gzip, snappy, lz4 or zstd.
//	Compression string // compression: none
//	// Partitioner is murmur2, which places keys as the Java client does, or sarama, which
//	// keeps sarama's default FNV-1a. Changing it moves keys: drain the topics first.
//	Partitioner string // partitioner: murmur2
//	// TLS encrypts the connections to the brokers.
//	TLS TLSConfig // tls
//	// SASL logs in to the brokers.
//	SASL SASLConfig // sasl
type KafkaConfig = config.Kafka

// TLSConfig encrypts the connections to Kafka. Its files are PEM. [Open] checks them, and each new
// connection reads them again. It is the section kafka.tls, and has these fields:
//
//	// Enabled must be true for any other field to be set.
//	Enabled bool // enabled
//	// CAFile holds the authorities to trust in place of the system's.
//	CAFile string // ca_file
//	// CertFile holds a client certificate, for mutual TLS.
//	CertFile string // cert_file
//	// KeyFile holds that certificate's unencrypted key.
//	KeyFile string // key_file
//	// ServerName is expected in every broker's certificate in place of that broker's host.
//	ServerName string // server_name
type TLSConfig = config.TLS

// SASLConfig logs in to Kafka, by password or by token. The zero value does not log in. It is the
// section kafka.sasl, and has these fields:
//
//	// Mechanism is plain, scram-sha-256, scram-sha-512 or oauthbearer, in any case.
//	Mechanism string // mechanism
//	// Username is the account, for plain and SCRAM.
//	Username string // username
//	// Password is that account's password.
//	Password string // password
//	// PasswordFile takes the place of Password. Each new connection reads it again.
//	PasswordFile string // password_file
//	// TokenFile holds the token for oauthbearer. Each login reads it again.
//	TokenFile string // token_file
//	// TokenURL takes the place of TokenFile: an OAuth issuer's endpoint, which gives tokens
//	// for ClientID and ClientSecret. It must be https, unless it is on loopback.
//	TokenURL string // token_url
//	// ClientID names this service to the issuer.
//	ClientID string // client_id
//	// ClientSecret proves ClientID to the issuer.
//	ClientSecret string // client_secret
//	// Scope is what to ask the issuer for, with spaces between several.
//	Scope string // scope
//	// AllowCleartext lets plain and oauthbearer send their secret with no TLS, to brokers off loopback.
//	AllowCleartext bool // allow_cleartext
type SASLConfig = config.SASL

// TopicLayout shapes the topics that Millrace creates. The zero value creates none. It is the
// section kafka.create_topics, and has these fields:
//
//	// Partitions is how many partitions each new topic has.
//	Partitions int // partitions
//	// Replicas is how many brokers keep a copy of each partition.
//	Replicas int // replicas
type TopicLayout = config.TopicLayout

// ForwarderConfig tunes the sending of events from the outbox to Kafka. It is the section
// forwarder, and has these fields:
//
//	// Enabled is whether Run forwards. Turn it off where another process does.
//	Enabled bool // enabled: true
//	// Lease is how long a dead forwarder's events wait for a peer. It is at least 2s,
//	// so that the timeouts derived from it fit.
//	Lease time.Duration // lease: 15s
//	// Poll is how often to look for commits that sent no wake-up.
//	Poll time.Duration // poll: 100ms
//	// Backoff bounds the wait after a failed send.
//	Backoff Backoff // backoff: {min: 50ms, max: 30s}
//	// AlarmAge is the age at which an unsent event raises the alarm.
//	AlarmAge time.Duration // alarm_age: 1m
//	// Retention is how long sent events are kept. Zero deletes each once it is sent.
//	Retention time.Duration // retention: 168h
//	// SkippedRetention is how long skipped events are kept, and no less than Retention. Zero keeps them for ever.
//	SkippedRetention time.Duration // skipped_retention
//	// DebeziumSlot names the replication slot of a Debezium connector that sends the events
//	// instead. The forwarder then only records them as sent, once that slot has passed them.
//	DebeziumSlot string // debezium_slot
type ForwarderConfig = config.Forwarder

// InboxConfig tunes the handling of events. It is the section inbox, and has these fields:
//
//	// Attempts is how many times a handler may fail before the event is parked.
//	Attempts int // attempts: 5
//	// Timeout is the time limit of one call of a handler.
//	Timeout time.Duration // timeout: 30s
//	// RetryParked is how often a parked event is tried again. Zero leaves it to an operator.
//	RetryParked time.Duration // retry_parked: 1m
//	// Backoff bounds the wait between attempts.
//	Backoff Backoff // backoff: {min: 50ms, max: 5s}
//	// Retention is how long a handled event is remembered. A later repeat takes effect again.
//	// The default of 30 days outlasts a replay of a week-old event, which Kafka's defaults
//	// then keep for up to 14 days.
//	Retention time.Duration // retention: 720h
//	// SkippedRetention is how long skipped events are kept. Zero keeps them for ever.
//	SkippedRetention time.Duration // skipped_retention
//	// Concurrency is how many transactions this process may run at once, on any aggregates,
//	// up to 1000. Zero runs one at a time in each partition.
//	Concurrency int // concurrency
//	// Batch is how many events that are already waiting may share one transaction, up to 5000.
//	// Zero leaves it unset, which means 1 under Handle and 500 under HandleBatch.
//	Batch int // batch
//	// AlarmAge is how long an event may wait in Kafka before its consumer counts as behind.
//	// Zero means forwarder.alarm_age.
//	AlarmAge time.Duration // alarm_age
type InboxConfig = config.Inbox

// RunsConfig tunes background work. It is the section runs, and has these fields:
//
//	// Lease is how long a dead worker's run waits for a peer. It is at least 2s.
//	Lease time.Duration // lease: 30s
//	// Poll is how often to look for runs that are due.
//	Poll time.Duration // poll: 1s
//	// Retention is how long finished runs are kept.
//	Retention time.Duration // retention: 168h
type RunsConfig = config.Runs

// AdminConfig sets up health checks, metrics and the console. It is the section admin, and has
// these fields:
//
//	// Listen is the host:port that serves /healthz, /readyz, /metrics and the console.
//	// Empty serves nothing.
//	Listen string // listen
//	// Token guards the console. Without one, only health and metrics are served.
//	Token string // token
//	// Hosts are the names by which the console may be reached, besides localhost and IP addresses.
//	Hosts []string // hosts
type AdminConfig = config.Admin

// Backoff bounds the wait between attempts, which doubles from Min to Max, with jitter. It has
// these fields:
//
//	// Min is the first wait.
//	Min time.Duration // min
//	// Max is the longest wait.
//	Max time.Duration // max
type Backoff = config.Backoff

// DefaultConfig returns the settings in force where a file is silent. It names no
// service, database or broker.
func DefaultConfig() Config { return publicConfig(config.Default()) }

// LoadConfig reads a YAML file over the defaults, and expands ${VAR} in its values from
// the environment. An unknown key, a bad value or an unset variable is an error that
// names the file, the line and the key, and never shows a secret.
func LoadConfig(path string) (Config, error) {
	loaded, err := config.Load(path)
	return publicConfig(loaded), err
}

// LoadConfigWithEnv is [LoadConfig] with MILLRACE_ variables over the file, or over the defaults
// if path is "". A key's variable is its name in capitals, with _ for each dot, as in
// MILLRACE_DATABASE_URL. An empty variable counts as unset, and one that the file refers to as
// ${VAR} sets no key by itself. A bad value is an error that names the variable, and never
// shows a secret. A variable that names no key causes a warning on [slog.Default].
func LoadConfigWithEnv(path string) (Config, error) {
	loaded, variables, err := config.LoadWithEnv(path)
	variables.Warn(slog.Default())
	return publicConfig(loaded), err
}

func (c Config) internal() config.Config { return config.Config(c) }

func publicConfig(c config.Config) Config { return Config(c) }
