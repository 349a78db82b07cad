package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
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
	var all []string
	for _, key := range keys {
		row := "| `" + key.name + "` |"
		if shown, isText := key.show().(string); isText && shown != "" {
			row += " `" + shown + "` |"
		}
		require.Contains(t, string(manual), row)
		all = append(all, key.name)
	}
	f := newFile("../../config/millrace.yaml")
	body, err := f.parse()
	require.NoError(t, err)
	require.NoError(t, f.read("", body, keys))
	given := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return f.lines[name] == 0 })
	slices.SortStableFunc(given, func(a, b string) int { return f.lines[a] - f.lines[b] })
	require.Equal(t, all, given)
}

func TestEveryFieldHasTagsThatMeanSomething(t *testing.T) {
	c := valid()
	for _, key := range slices.Concat(c.keys(), keysOf(Key{target: new(TopicLayout)})) {
		require.Regexp(t, `^key:"[a-z_]+"( (default|min|max|oneof|needs|rules):"[^"]+")*$`, string(key.tag), key.name)
		switch key.value().(type) {
		case int:
			require.Regexp(t, `^\d*$`, key.tag.Get("min")+key.tag.Get("max"), key.name)
		case time.Duration:
			_, err := time.ParseDuration(cmp.Or(key.tag.Get("min"), "0"))
			require.NoError(t, err, key.name)
			require.Empty(t, key.tag.Get("max"), key.name)
		case string, []string, bool, TopicLayout:
		default:
			require.Fail(t, "no key can hold this type", key.name)
		}
	}
	require.NoError(t, c.Validate(), "the defaults keep their own rules")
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
