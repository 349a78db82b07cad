package config

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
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
	var all []string
	for _, key := range c.keys() {
		if parent(key.name) == "kafka.create_topics" {
			continue
		}
		row := "| `" + key.name + "` |"
		if shown, isText := key.show().(string); isText && shown != "" {
			row += " `" + shown + "` |"
		}
		require.Contains(t, string(manual), row)
		all = append(all, key.name)
	}
	l := newLoader("../../config/millrace.yaml", c.keys())
	require.NoError(t, l.readFile())
	require.NoError(t, l.check())
	given := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return l.lines[name] == 0 })
	slices.SortStableFunc(given, func(a, b string) int { return l.lines[a] - l.lines[b] })
	require.Equal(t, all, given)
}

func TestEveryFieldIsSetByTheKeyOfItsName(t *testing.T) {
	var c Config
	var visit func(section string, v reflect.Value)
	visit = func(section string, v reflect.Value) {
		for field, value := range v.Fields() {
			name := join(section, strings.ToLower(field.Name))
			if value.Kind() == reflect.Struct {
				visit(name, value)
				continue
			}
			keys := c.keys()
			at := slices.IndexFunc(keys, func(key Key) bool { return strings.ReplaceAll(key.name, "_", "") == name })
			require.NotEqual(t, -1, at, "%s has no key", name)
			text := "1"
			if value.Type() == reflect.TypeFor[time.Duration]() {
				text = "1s"
			}
			require.NoError(t, keys[at].set(text))
			require.False(t, value.IsZero(), "%s sets another field", keys[at].name)
			value.SetZero()
		}
	}
	visit("", reflect.ValueOf(&c).Elem())
}

func TestTheDefaultsKeepTheirOwnRules(t *testing.T) {
	require.NoError(t, valid().Validate())
}

func TestValidateAllowsNoDatabaseNoBrokersAndAnOpenAdminAddress(t *testing.T) {
	c := valid()
	c.Admin.Listen = ":9464"
	c.Forwarder.Retention, c.Inbox.RetryParked = 0, 0
	c.Forwarder.Lease, c.Runs.Lease = 2*time.Second, 2*time.Second
	require.NoError(t, c.Validate())
}

func TestValidateNamesTheYAMLKey(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"service: is required":                    func(c *Config) { c.Service = "" },
		"service: must not hold a line break":     func(c *Config) { c.Service = "a\nb" },
		"database.url: must be postgres://":       func(c *Config) { c.Database.URL = "app.db" },
		"kafka.brokers: address 1":                func(c *Config) { c.Kafka.Brokers = []string{"a:1,b:2"} },
		"kafka.create_topics.partitions: needs":   func(c *Config) { c.Kafka.CreateTopics.Partitions = 3 },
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

func TestConcurrencyAndBatchRangeFromZeroToTheirBounds(t *testing.T) {
	for word, setting := range map[string]struct {
		most  int
		field func(*Config) *int
	}{
		"concurrency": {MaxConcurrency, func(c *Config) *int { return &c.Inbox.Concurrency }},
		"batch":       {MaxBatch, func(c *Config) *int { return &c.Inbox.Batch }},
	} {
		file := func(n int) string { return fmt.Sprintf("%sinbox:\n  %s: %d\n", head, word, n) }
		c := load(t, head)
		require.Zero(t, *setting.field(&c), word)
		for _, n := range []int{0, 1, setting.most} {
			c = load(t, file(n))
			require.Equal(t, n, *setting.field(&c), word)
			require.NoError(t, c.Validate())
		}
		want := fmt.Sprintf("inbox.%s: must be a whole number from 0 to %d", word, setting.most)
		for _, n := range []int{-1, setting.most + 1} {
			require.Equal(t, "app.yaml:4: "+want, refusal(t, file(n)))
			*setting.field(&c) = n
			require.EqualError(t, c.Validate(), "configuration: "+want)
		}
	}
}
