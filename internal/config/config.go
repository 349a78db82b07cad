// Package config declares, reads, checks and prints a service's Millrace settings.
// Package millrace gives the structs their public names.
package config

import "time"

// Config holds a service's settings. A field's tags give its key in the file, its default and its rules.
type Config struct {
	// Service names the producer, and is sent as each event's ce_source. It is at most
	// 128 ASCII letters, digits and characters of ".-_:/".
	Service   string    `key:"service" rules:"required,service"`
	Database  Database  `key:"database"`
	Kafka     Kafka     `key:"kafka"`
	Forwarder Forwarder `key:"forwarder"`
	Inbox     Inbox     `key:"inbox"`
	Runs      Runs      `key:"runs"`
	Admin     Admin     `key:"admin"`
}

// Database names the database that holds the service's state and its outbox.
type Database struct {
	// URL is postgres://user:password@host/database or sqlite:path. It may be empty
	// if the caller brings its own *sql.DB.
	URL string `key:"url" rules:"required,database"`
	// PasswordFile holds PostgreSQL's password, and is read for each new connection.
	PasswordFile string `key:"password_file" rules:"login"`
	// MaxConnections bounds the pool that Millrace opens.
	MaxConnections int `key:"max_connections" default:"20"`
	// SlowTransaction is how long a transaction may stay open before a warning.
	SlowTransaction time.Duration `key:"slow_transaction" default:"5s"`
}

// Kafka describes the cluster.
type Kafka struct {
	// Brokers are host:port addresses. A process that only publishes needs none.
	Brokers []string `key:"brokers" rules:"addresses"`
	// MaxMessageBytes is the size above which Publish refuses an event.
	MaxMessageBytes int `key:"max_message_bytes" default:"1000000" max:"100000000"`
	// MaxRequestBytes is the brokers' limit on a whole request. With 0 it is Kafka's default, 100 MiB.
	MaxRequestBytes int `key:"max_request_bytes" min:"0" max:"2000000000" rules:"request"`
	// FetchBytes is how much a consumer asks of one partition in one fetch, up to 100000000.
	// With 0, Millrace chooses by the number of partitions.
	FetchBytes int `key:"fetch_bytes" min:"0" max:"100000000"`
	// SessionTimeout is how soon a dead consumer's partitions move to a peer.
	SessionTimeout time.Duration `key:"session_timeout" default:"10s"`
	// CreateTopics, unless it is zero, has Millrace create the topics that are missing.
	CreateTopics TopicLayout `key:"create_topics"`
	// Compression of what is sent is none, gzip, snappy, lz4 or zstd.
	Compression string `key:"compression" default:"none" oneof:"none,gzip,snappy,lz4,zstd"`
	// Partitioner is murmur2, which places keys as the Java client does, or sarama, which
	// keeps sarama's default FNV-1a. Changing it moves keys: drain the topics first.
	Partitioner string `key:"partitioner" default:"murmur2" oneof:"murmur2,sarama"`
	// TLS encrypts the connections to the brokers.
	TLS TLS `key:"tls"`
	// SASL logs in to the brokers.
	SASL SASL `key:"sasl"`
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
	Partitions int `key:"partitions" rules:"required"`
	// Replicas is how many brokers keep a copy of each partition.
	Replicas int `key:"replicas" rules:"required" max:"32767"`
}

// TLS encrypts the connections to Kafka. Its files are PEM. Open checks them, and
// each new connection reads them again.
type TLS struct {
	// Enabled must be true for any other field to be set.
	Enabled bool `key:"enabled"`
	// CAFile holds the authorities to trust in place of the system's.
	CAFile string `key:"ca_file" rules:"tls"`
	// CertFile holds a client certificate, for mutual TLS.
	CertFile string `key:"cert_file" rules:"tls" needs:"key_file"`
	// KeyFile holds that certificate's unencrypted key.
	KeyFile string `key:"key_file" rules:"tls" needs:"cert_file"`
	// ServerName is expected in every broker's certificate in place of that broker's host.
	ServerName string `key:"server_name" rules:"tls,host"`
}

// SASL logs in to Kafka, by password or by token. The zero value does not log in.
type SASL struct {
	// Mechanism is plain, scram-sha-256, scram-sha-512 or oauthbearer, in any case.
	Mechanism string `key:"mechanism" oneof:"plain,scram-sha-256,scram-sha-512,oauthbearer," rules:"sasl"`
	// Username is the account, for plain and SCRAM.
	Username string `key:"username" needs:"mechanism"`
	// Password is that account's password.
	Password string `key:"password" rules:"secret" needs:"mechanism"`
	// PasswordFile takes the place of Password. Each new connection reads it again.
	PasswordFile string `key:"password_file" needs:"mechanism"`
	// TokenFile holds the token for oauthbearer. Each login reads it again.
	TokenFile string `key:"token_file" needs:"mechanism"`
	// TokenURL takes the place of TokenFile: an OAuth issuer's endpoint, which gives tokens
	// for ClientID and ClientSecret. It must be https, unless it is on loopback.
	TokenURL string `key:"token_url" rules:"issuer" needs:"mechanism,client_id,client_secret"`
	// ClientID names this service to the issuer.
	ClientID string `key:"client_id" needs:"token_url"`
	// ClientSecret proves ClientID to the issuer.
	ClientSecret string `key:"client_secret" rules:"secret" needs:"token_url"`
	// Scope is what to ask the issuer for, with spaces between several.
	Scope string `key:"scope" needs:"token_url"`
}

// Forwarder tunes the sending of events from the outbox to Kafka.
type Forwarder struct {
	// Enabled is whether Run forwards. Turn it off where another process does.
	Enabled bool `key:"enabled" default:"true"`
	// Lease is how long a dead forwarder's events wait for a peer. It is at least 2s,
	// so that the timeouts derived from it fit.
	Lease time.Duration `key:"lease" default:"15s" min:"2s"`
	// Poll is how often to look for commits that sent no wake-up.
	Poll time.Duration `key:"poll" default:"100ms"`
	// Backoff bounds the wait after a failed send.
	Backoff Backoff `key:"backoff" default.min:"50ms" default.max:"30s"`
	// AlarmAge is the age at which an unsent event raises the alarm.
	AlarmAge time.Duration `key:"alarm_age" default:"1m"`
	// Retention is how long sent events are kept. Zero deletes each once it is sent.
	Retention time.Duration `key:"retention" default:"7d" min:"0"`
	// SkippedRetention is how long skipped events are kept, and no less than Retention. Zero keeps them for ever.
	SkippedRetention time.Duration `key:"skipped_retention" min:"0" rules:"outlasts"`
	// DebeziumSlot names the replication slot of a Debezium connector that sends the events
	// instead. The forwarder then only records them as sent, once that slot has passed them.
	DebeziumSlot string `key:"debezium_slot"`
}

// Inbox tunes the handling of events.
type Inbox struct {
	// Attempts is how many times a handler may fail before the event is parked.
	Attempts int `key:"attempts" default:"5"`
	// Timeout is the time limit of one call of a handler.
	Timeout time.Duration `key:"timeout" default:"30s"`
	// RetryParked is how often a parked event is tried again. Zero leaves it to an operator.
	RetryParked time.Duration `key:"retry_parked" default:"1m" min:"0"`
	// Backoff bounds the wait between attempts.
	Backoff Backoff `key:"backoff" default.min:"50ms" default.max:"5s"`
	// Retention is how long a handled event is remembered. A later repeat takes effect again.
	// The default of 30 days outlasts a replay of a week-old event, which Kafka's defaults
	// then keep for up to 14 days.
	Retention time.Duration `key:"retention" default:"30d"`
	// SkippedRetention is how long skipped events are kept. Zero keeps them for ever.
	SkippedRetention time.Duration `key:"skipped_retention" min:"0"`
	// Concurrency is how many transactions this process may run at once, on any aggregates,
	// up to 1000. Zero runs one at a time in each partition.
	Concurrency int `key:"concurrency" min:"0" max:"1000"`
	// Batch is how many events that are already waiting may share one transaction, up to 5000.
	// Zero leaves it unset, which means 1 under Handle and 500 under HandleBatch.
	Batch int `key:"batch" min:"0" max:"5000"`
	// AlarmAge is how long an event may wait in Kafka before its consumer counts as behind.
	// Zero means forwarder.alarm_age.
	AlarmAge time.Duration `key:"alarm_age" min:"0"`
}

// The upper bounds of inbox.concurrency and inbox.batch. A test holds the tags to them.
const (
	MaxConcurrency = 1000
	MaxBatch       = 5000
)

// Runs tunes background work.
type Runs struct {
	// Lease is how long a dead worker's run waits for a peer. It is at least 2s.
	Lease time.Duration `key:"lease" default:"30s" min:"2s"`
	// Poll is how often to look for runs that are due.
	Poll time.Duration `key:"poll" default:"1s"`
	// Retention is how long finished runs are kept.
	Retention time.Duration `key:"retention" default:"7d"`
}

// Admin sets up health checks, metrics and the console.
type Admin struct {
	// Listen is the host:port that serves /healthz, /readyz, /metrics and the console.
	// Empty serves nothing.
	Listen string `key:"listen" rules:"listen"`
	// Token guards the console. Without one, the console is served on loopback only.
	Token string `key:"token" rules:"secret"`
	// Hosts are the names by which the console may be reached, besides localhost and IP addresses.
	Hosts []string `key:"hosts" rules:"hosts"`
}

// Backoff bounds the wait between attempts, which doubles from Min to Max, with jitter.
type Backoff struct {
	// Min is the first wait.
	Min time.Duration `key:"min" rules:"ordered"`
	// Max is the longest wait.
	Max time.Duration `key:"max" rules:"ordered"`
}
