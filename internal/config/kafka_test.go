package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHalfGivenOrContradictoryKafkaSettingsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"compression: brotli":                         `compression: must be one of ["none" "gzip" "snappy" "lz4" "zstd"]`,
		"partitioner: fnv":                            `partitioner: must be one of ["murmur2" "sarama"]`,
		"fetch_bytes: 4":                              "fetch_bytes: counts bytes, and must be 0 or at least 1024",
		"tls: true":                                   `tls: must hold "key: value" lines`,
		"tls: {ca_file: ca.pem}":                      "tls.ca_file: is set, but TLS is off",
		"tls: {enabled: false, server_name: k}":       "tls.server_name: is set, but TLS is off",
		"tls: {cert_file: c, key_file: k}":            "tls.cert_file: is set, but TLS is off",
		"tls: {enabled: true, cert_file: c}":          "tls.cert_file: needs kafka.tls.key_file",
		"tls: {enabled: true, key_file: k}":           "tls.key_file: needs kafka.tls.cert_file",
		"tls: {enabled: true, server_name: 'k:9093'}": "tls.server_name: must be a host name",
		"sasl: {mechanism: gssapi}":                   "sasl.mechanism: must be one of",
		"sasl: {mechanism: plain, password: hunter2}": "sasl.mechanism: needs kafka.sasl.username",
		"sasl: {mechanism: plain, username: u}":       "sasl.mechanism: needs kafka.sasl.password",
		"sasl: {username: u, password: hunter2}":      "sasl.username: needs kafka.sasl.mechanism",
		"sasl: {password: hunter2}":                   "sasl.password: needs kafka.sasl.mechanism",
	} {
		got := refusal(t, head+"kafka:\n  "+text+"\n")
		require.Contains(t, got, "app.yaml:4: kafka."+want)
		require.NotContains(t, got, "hunter2")
	}
}

func TestKafkaWordsAreReadInAnyCase(t *testing.T) {
	k := load(t, head+"kafka: {compression: LZ4, partitioner: Sarama, sasl: {mechanism: SCRAM-SHA-512, username: U, password: P}}").Kafka
	require.Equal(t, "lz4", k.Compression)
	require.Equal(t, SaramaPartitioner, k.Partitioner)
	require.Equal(t, SASL{Mechanism: ScramSHA512, Username: "U", Password: "P"}, k.SASL)
}

// A job that only migrates need not be given the files.
func TestLoadLeavesCertificateFilesToValidate(t *testing.T) {
	c := load(t, head+"kafka: {tls: {enabled: true, ca_file: absent.pem}}")
	require.ErrorContains(t, c.Validate(), "kafka.tls.ca_file: open absent.pem")
}
