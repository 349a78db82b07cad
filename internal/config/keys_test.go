package config

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func valid() Config {
	c := Default()
	c.Service = "loans"
	return c
}

func TestReferenceFileAndManualNameEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	c := Default()
	keys := c.keys()
	var all, given []string
	for i, key := range keys {
		row := "| `" + key.name + "` |"
		if shown, isText := key.show().(string); isText && shown != "" {
			row += " `" + shown + "` |"
		}
		require.Contains(t, string(manual), row)
		keys[i].set = func(v value) error {
			given = append(given, key.name)
			return key.set(v)
		}
		all = append(all, key.name)
	}
	require.NoError(t, Read("../../config/millrace.yaml", keys))
	require.Equal(t, all, given)
}

func TestValidateAllowsNoDatabaseNoBrokersAndAnOpenAdminAddress(t *testing.T) {
	c := valid()
	c.Admin.Listen = ":9464"
	c.Forwarder.Retention, c.Inbox.RetryParked = 0, 0
	c.Forwarder.Lease, c.Runs.Lease = MinLease, MinLease
	require.NoError(t, c.Validate())
}

func TestValidateNamesTheYAMLKey(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"service: is required":                    func(c *Config) { c.Service = "" },
		"service: must not hold a line break":     func(c *Config) { c.Service = "a\nb" },
		"database.url: must be postgres://":       func(c *Config) { c.Database.URL = "app.db" },
		"kafka.brokers: address 1":                func(c *Config) { c.Kafka.Brokers = []string{"a:1,b:2"} },
		"kafka.create_topics: needs at least 1":   func(c *Config) { c.Kafka.CreateTopics.Partitions = 3 },
		"forwarder.retention: must be at least 0": func(c *Config) { c.Forwarder.Retention = -time.Second },
		"forwarder.backoff.min: min (1h)":         func(c *Config) { c.Forwarder.Backoff.Min = time.Hour },
		"runs.lease: is zero, but must be at least 2s: start from millrace.DefaultConfig()": func(c *Config) {
			c.Runs = Runs{}
		},
	} {
		c := valid()
		change(&c)
		require.ErrorAs(t, c.Validate(), new(*Error), want)
		require.ErrorContains(t, c.Validate(), "configuration: "+want)
	}
	require.ErrorContains(t, Config{Service: "loans"}.Validate(), "start from millrace.DefaultConfig()")
}
