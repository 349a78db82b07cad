package interop_test

import (
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const (
	plainPassword = "hunter2-plain"
	// SASLprep would turn the ligature into "fi". Kafka does not.
	scramPassword = "hunter2 =,é\uFB01"
)

// securedKafka is one Apache Kafka with a listener for each kind of security.
type securedKafka struct {
	authority identity
	addresses map[string]string
}

func startSecuredKafka(t *testing.T) securedKafka {
	t.Helper()
	k := securedKafka{authority: newAuthority(t, "ours")}
	loopback := []net.IP{net.IPv4(127, 0, 0, 1)}
	properties := map[string]string{
		"ssl.keystore.type":       "PEM",
		"ssl.keystore.location":   k.authority.issue(t, x509.Certificate{IPAddresses: loopback}).bothFile,
		"ssl.truststore.type":     "PEM",
		"ssl.truststore.location": k.authority.certFile,

		"listener.name.named.ssl.keystore.location":    k.authority.issue(t, x509.Certificate{DNSNames: []string{"kafka.internal"}}).bothFile,
		"listener.name.expired.ssl.keystore.location":  k.authority.issue(t, x509.Certificate{IPAddresses: loopback, NotAfter: anHourAgo()}).bothFile,
		"listener.name.mutual.ssl.client.auth":         "required",
		"listener.name.mutual12.ssl.client.auth":       "required",
		"listener.name.mutual12.ssl.enabled.protocols": "TLSv1.2",

		"listener.name.plain.sasl.enabled.mechanisms": "PLAIN",
		"listener.name.plain.plain.sasl.jaas.config": fmt.Sprintf(
			"org.apache.kafka.common.security.plain.PlainLoginModule required user_lending=%q;", plainPassword),
		"listener.name.scram.sasl.enabled.mechanisms":        "SCRAM-SHA-256,SCRAM-SHA-512",
		"listener.name.scram.scram-sha-256.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",
		"listener.name.scram.scram-sha-512.sasl.jaas.config": "org.apache.kafka.common.security.scram.ScramLoginModule required;",

		// Kafka's own validator for tests checks a token's dates and scope, and takes it unsigned.
		"listener.name.token.sasl.enabled.mechanisms":               "OAUTHBEARER",
		"listener.name.token.oauthbearer.connections.max.reauth.ms": "3600000",
		"listener.name.token.oauthbearer.sasl.jaas.config": "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required " +
			`unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";`,
	}
	cluster, addresses, err := kafkatest.StartListeners(t.Context(), map[string]string{
		"TLS": "SSL", "NAMED": "SSL", "EXPIRED": "SSL", "MUTUAL": "SSL", "MUTUAL12": "SSL", "PLAIN": "SASL_PLAINTEXT", "SCRAM": "SASL_SSL",
		"TOKEN": "SASL_SSL",
	}, properties)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Close()) })
	k.addresses = addresses
	k.setPassword(t, "lending", sarama.SCRAM_MECHANISM_SHA_256, scramPassword)
	k.setPassword(t, "lending", sarama.SCRAM_MECHANISM_SHA_512, scramPassword)
	return k
}

func (k securedKafka) plaintext() []string { return []string{k.addresses["PLAINTEXT"]} }

// setPassword returns once the broker accepts it.
func (k securedKafka) setPassword(t *testing.T, user string, mechanism sarama.ScramMechanismType, password string) {
	t.Helper()
	admin, err := sarama.NewClusterAdmin(k.plaintext(), nil)
	require.NoError(t, err)
	defer admin.Close()
	results, err := admin.UpsertUserScramCredentials([]sarama.AlterUserScramCredentialsUpsert{
		{Name: user, Mechanism: mechanism, Iterations: 4096, Salt: []byte(rand.Text()), Password: []byte(password)},
	})
	require.NoError(t, err)
	require.Equal(t, sarama.ErrNoError, results[0].ErrorCode)
	client := k.scramClient(user, mechanism, password)
	require.Eventually(t, func() bool { return client.Ping(t.Context(), patience) == nil }, patience, glance)
}

func (k securedKafka) scramClient(user string, mechanism sarama.ScramMechanismType, password string) kafka.Cluster {
	cfg := config.Default().Kafka
	cfg.Brokers = []string{k.addresses["SCRAM"]}
	cfg.TLS = config.TLS{Enabled: true, CAFile: k.authority.certFile}
	cfg.SASL = config.SASL{Mechanism: mechanism.String(), Username: user, Password: password}
	return kafka.NewCluster("", cfg)
}

// via returns the kafka section for one listener.
func (k securedKafka) via(listener string, settings ...string) string {
	return strings.Join(append(settings, fmt.Sprintf("brokers: [%q]", k.addresses[listener])), ", ")
}

func (k securedKafka) tls(more string) string {
	return fmt.Sprintf("tls: {enabled: true, ca_file: %q, %s}", k.authority.certFile, more)
}

func (k securedKafka) mutual(client identity) string {
	return k.tls(fmt.Sprintf("cert_file: %q, key_file: %q", client.certFile, client.keyFile))
}

func sasl(mechanism, password string) string {
	return fmt.Sprintf("sasl: {mechanism: %s, username: lending, password: %q}", mechanism, password)
}
