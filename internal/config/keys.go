package config

import (
	"errors"
	"math"
	"slices"
	"time"
)

const (
	maxCount = math.MaxInt32
	minWait  = time.Millisecond
	minLease = 2 * time.Second
)

// keys lists every setting in the order of the fields. Loading, checking and printing all go by this list.
func (c *Config) keys() []Key {
	return slices.Concat(
		[]Key{Text("service", &c.Service).Required().Checked(func() error { return checkService(c.Service) })},
		[]Key{Duration("shutdown_grace", &c.ShutdownGrace, 0)},
		databaseKeys(&c.Database), kafkaKeys(&c.Kafka), forwarderKeys(&c.Forwarder),
		inboxKeys(&c.Inbox), runsKeys(&c.Runs), adminKeys(&c.Admin),
	)
}

func databaseKeys(d *Database) []Key {
	return []Key{
		databaseURL("database.url", &d.URL).Required(),
		Text("database.password_file", &d.PasswordFile).Checked(func() error { return checkPasswordFile(*d) }),
		count("database.max_connections", &d.MaxConnections, 1, maxCount),
		Duration("database.slow_transaction", &d.SlowTransaction, minWait),
		boolean("database.prepare", &d.Prepare),
	}
}

func kafkaKeys(k *Kafka) []Key {
	return slices.Concat([]Key{
		list("kafka.brokers", &k.Brokers).Checked(func() error { return checkAddresses(k.Brokers) }),
		count("kafka.max_message_bytes", &k.MaxMessageBytes, 1, 100_000_000),
		count("kafka.max_request_bytes", &k.MaxRequestBytes, 0, 2_000_000_000).Checked(func() error { return checkRequestLimit(*k) }),
		count("kafka.fetch_bytes", &k.FetchBytes, 0, 100_000_000).Checked(func() error { return checkFetchBytes(k.FetchBytes) }),
		Duration("kafka.session_timeout", &k.SessionTimeout, minWait),
	}, layoutKeys("kafka.create_topics", &k.CreateTopics), []Key{
		oneOf("kafka.compression", &k.Compression, "none", "gzip", "snappy", "lz4", "zstd"),
		oneOf("kafka.partitioner", &k.Partitioner, "murmur2", SaramaPartitioner),
	}, tlsKeys(&k.TLS), saslKeys(k))
}

func tlsKeys(t *TLS) []Key {
	// Such a setting with TLS off would silently leave connections in the clear.
	underTLS := func(name string, target *string) Key {
		return Text(name, target).Checked(func() error {
			if *target != "" && !t.Enabled {
				return errors.New("is set, but TLS is off: set kafka.tls.enabled to true, or remove this key")
			}
			return nil
		})
	}
	certFile, keyFile := underTLS(keyCertFile, &t.CertFile), underTLS(keyKeyFile, &t.KeyFile)
	return []Key{
		boolean("kafka.tls.enabled", &t.Enabled),
		underTLS(keyCAFile, &t.CAFile),
		certFile.needs(keyFile),
		keyFile.needs(certFile),
		underTLS("kafka.tls.server_name", &t.ServerName).Checked(func() error { return checkServerName(t.ServerName) }),
	}
}

func saslKeys(k *Kafka) []Key {
	s := &k.SASL
	var (
		mechanism    = oneOf("kafka.sasl.mechanism", &s.Mechanism, Plain, "scram-sha-256", ScramSHA512, OAuthBearer, "")
		tokenURL     = Text("kafka.sasl.token_url", &s.TokenURL).Checked(func() error { return checkTokenURL(s.TokenURL) })
		clientID     = Text("kafka.sasl.client_id", &s.ClientID)
		clientSecret = secret("kafka.sasl.client_secret", &s.ClientSecret)
	)
	return []Key{
		mechanism.Checked(func() error { return checkLogin(*s) }).Checked(func() error { return CheckCleartext(k.TLS, *s, k.Brokers...) }),
		Text("kafka.sasl.username", &s.Username).needs(mechanism),
		secret("kafka.sasl.password", &s.Password).needs(mechanism),
		Text("kafka.sasl.password_file", &s.PasswordFile).needs(mechanism),
		Text("kafka.sasl.token_file", &s.TokenFile).needs(mechanism),
		tokenURL.needs(mechanism).needs(clientID).needs(clientSecret),
		clientID.needs(tokenURL),
		clientSecret.needs(tokenURL),
		Text("kafka.sasl.scope", &s.Scope).needs(tokenURL),
		boolean("kafka.sasl.allow_cleartext", &s.AllowCleartext), // WithKafkaToken has no mechanism
	}
}

func forwarderKeys(f *Forwarder) []Key {
	ordered := func() error { return checkBackoff(f.Backoff) }
	return []Key{
		boolean("forwarder.enabled", &f.Enabled),
		Duration("forwarder.lease", &f.Lease, minLease),
		Duration("forwarder.poll", &f.Poll, minWait),
		Duration("forwarder.backoff.min", &f.Backoff.Min, minWait).Checked(ordered),
		Duration("forwarder.backoff.max", &f.Backoff.Max, minWait).Checked(ordered),
		Duration("forwarder.alarm_age", &f.AlarmAge, minWait),
		Duration("forwarder.retention", &f.Retention, 0),
		Duration("forwarder.skipped_retention", &f.SkippedRetention, 0).Checked(func() error { return checkSkippedRetention(*f) }),
		Text("forwarder.debezium_slot", &f.DebeziumSlot),
	}
}

func inboxKeys(i *Inbox) []Key {
	ordered := func() error { return checkBackoff(i.Backoff) }
	return []Key{
		count("inbox.attempts", &i.Attempts, 1, maxCount),
		Duration("inbox.timeout", &i.Timeout, minWait),
		Duration("inbox.retry_parked", &i.RetryParked, 0),
		Duration("inbox.backoff.min", &i.Backoff.Min, minWait).Checked(ordered),
		Duration("inbox.backoff.max", &i.Backoff.Max, minWait).Checked(ordered),
		Duration("inbox.retention", &i.Retention, minWait),
		Duration("inbox.skipped_retention", &i.SkippedRetention, 0),
		count("inbox.concurrency", &i.Concurrency, 0, MaxConcurrency),
		count("inbox.batch", &i.Batch, 0, MaxBatch),
		Duration("inbox.alarm_age", &i.AlarmAge, 0),
	}
}

func runsKeys(r *Runs) []Key {
	return []Key{
		Duration("runs.lease", &r.Lease, minLease),
		Duration("runs.poll", &r.Poll, minWait),
		Duration("runs.retention", &r.Retention, minWait),
	}
}

func adminKeys(a *Admin) []Key {
	return []Key{
		Text("admin.listen", &a.Listen).Checked(func() error { return checkListen(a.Listen) }),
		secret("admin.token", &a.Token),
		list("admin.hosts", &a.Hosts).Checked(func() error { return checkHosts(a.Hosts) }),
	}
}
