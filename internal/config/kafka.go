package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The values of kafka.sasl.mechanism and kafka.partitioner, in lower case.
const (
	Plain       = "plain"
	ScramSHA256 = "scram-sha-256"
	ScramSHA512 = "scram-sha-512"

	Murmur2           = "murmur2"
	SaramaPartitioner = "sarama"
)

// TLS encrypts the connections to Kafka.
type TLS struct {
	Enabled    bool
	CAFile     string
	CertFile   string
	KeyFile    string
	ServerName string
}

// SASL logs in to Kafka. The zero value does not.
type SASL struct {
	Mechanism string
	Username  string
	Password  string
}

func (k *Kafka) clientKeys() []Key {
	t, s := &k.TLS, &k.SASL
	return []Key{
		choice("kafka.compression", &k.Compression, "none", "gzip", "snappy", "lz4", "zstd"),
		choice("kafka.partitioner", &k.Partitioner, Murmur2, SaramaPartitioner),
		Bool("kafka.tls.enabled", &t.Enabled),
		t.text(keyCAFile, &t.CAFile),
		t.text(keyCertFile, &t.CertFile).Checked(needs(&t.CertFile, &t.KeyFile, keyKeyFile)),
		t.text(keyKeyFile, &t.KeyFile).Checked(needs(&t.KeyFile, &t.CertFile, keyCertFile)),
		t.text("kafka.tls.server_name", &t.ServerName).Checked(func() error { return checkServerName(t.ServerName) }),
		choice("kafka.sasl.mechanism", &s.Mechanism, Plain, ScramSHA256, ScramSHA512, "").
			Checked(needs(&s.Mechanism, &s.Username, "kafka.sasl.username")).
			Checked(needs(&s.Mechanism, &s.Password, "kafka.sasl.password")),
		Text("kafka.sasl.username", &s.Username).Checked(needs(&s.Username, &s.Mechanism, "kafka.sasl.mechanism")),
		Secret("kafka.sasl.password", &s.Password).Checked(needs(&s.Password, &s.Mechanism, "kafka.sasl.mechanism")),
	}
}

// text refuses a TLS setting with TLS off, which would silently leave connections in the clear.
func (t *TLS) text(name string, target *string) Key {
	return Text(name, target).Checked(func() error {
		if *target != "" && !t.Enabled {
			return errors.New("is set, but TLS is off: set kafka.tls.enabled to true, or remove this key")
		}
		return nil
	})
}

func needs(given, other *string, otherName string) func() error {
	return func() error {
		if *given != "" && *other == "" {
			return fmt.Errorf("needs %s too, which is missing or empty", otherName)
		}
		return nil
	}
}

func checkServerName(name string) error {
	if _, _, hasPort := splitAddress(name); hasPort || !hostName.MatchString(name) {
		return errors.New("must be a host name with no scheme or port, as in kafka.internal")
	}
	return nil
}

// choice is a key that holds one of a few words, in any case.
func choice(name string, target *string, words ...string) Key {
	lower := func(text string) (string, error) { return strings.ToLower(text), nil }
	return scalar(name, target, lower).Checked(func() error {
		if !slices.Contains(words, strings.ToLower(*target)) {
			return outOfRange(*target == "", "must be one of %q", words)
		}
		return nil
	})
}
