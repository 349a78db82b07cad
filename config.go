package millrace

import "github.com/millrace/millrace/internal/config"

// Config holds a service's settings: Service, Database, Kafka, Forwarder, Inbox, Runs and Admin.
// Get one from [LoadConfig], or from [DefaultConfig] and set what differs: a zero field is
// never replaced by its default. [config.Config] documents each field, with its key and default:
//
//	go doc millrace/internal/config.Config
type Config config.Config

// These are the parts of a [Config]. Their fields are documented where they are declared: follow
// the link, or give go doc the name on the right, as below.
//
//	go doc millrace/internal/config.Inbox
type (
	DatabaseConfig  = config.Database    // the database that holds the service's state and its outbox
	KafkaConfig     = config.Kafka       // the cluster
	TLSConfig       = config.TLS         // encryption of the connections to Kafka
	SASLConfig      = config.SASL        // the login to Kafka
	TopicLayout     = config.TopicLayout // the shape of the topics that Millrace creates
	ForwarderConfig = config.Forwarder   // the sending of events from the outbox to Kafka
	InboxConfig     = config.Inbox       // the handling of events
	RunsConfig      = config.Runs        // background work
	AdminConfig     = config.Admin       // health checks, metrics and the console
	Backoff         = config.Backoff     // the wait between attempts, which doubles from Min to Max, with jitter
)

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

func (c Config) internal() config.Config { return config.Config(c) }

func publicConfig(c config.Config) Config { return Config(c) }
