package millrace

import (
	"log/slog"

	"github.com/millrace/millrace/internal/config"
)

// Config holds a service's settings: Service, Database, Kafka, Forwarder, Inbox, Runs and Admin.
// Get one from [LoadConfig], or from [DefaultConfig] and set what differs: a zero field is
// never replaced by its default. [config.Config] documents each field, with its key and default:
//
//	go doc millrace/internal/config.Config
type Config config.Config

// DatabaseConfig describes the database that holds the service's state and its outbox. [config.Database] documents its fields.
type DatabaseConfig = config.Database

// KafkaConfig describes the cluster. [config.Kafka] documents its fields.
type KafkaConfig = config.Kafka

// TLSConfig describes encryption of the connections to Kafka. [config.TLS] documents its fields.
type TLSConfig = config.TLS

// SASLConfig describes the login to Kafka. [config.SASL] documents its fields.
type SASLConfig = config.SASL

// TopicLayout describes the shape of the topics that Millrace creates. [config.TopicLayout] documents its fields.
type TopicLayout = config.TopicLayout

// ForwarderConfig describes the sending of events from the outbox to Kafka. [config.Forwarder] documents its fields.
type ForwarderConfig = config.Forwarder

// InboxConfig describes the handling of events. [config.Inbox] documents its fields.
type InboxConfig = config.Inbox

// RunsConfig describes background work. [config.Runs] documents its fields.
type RunsConfig = config.Runs

// AdminConfig describes health checks, metrics and the console. [config.Admin] documents its fields.
type AdminConfig = config.Admin

// Backoff describes the wait between attempts, which doubles from Min to Max, with jitter. [config.Backoff] documents its fields.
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
