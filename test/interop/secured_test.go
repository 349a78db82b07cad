package interop_test

import (
	"context"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

func anHourAgo() time.Time { return time.Now().Add(-time.Hour) }

func TestSecuredKafka(t *testing.T) {
	t.Parallel()
	k := startSecuredKafka(t)
	t.Run("events go there and back", k.testRoundTrips)
	t.Run("batches are stored compressed", k.testCompression)
	t.Run("a refusal gives its reason and spends no attempt", k.testRefusals)
	t.Run("a rotated certificate needs no restart", k.testRotation)
	t.Run("a changed password is not the event's fault", k.testChangedPassword)
	t.Run("events flow after the first token has expired", k.testExpiringToken)
	t.Run("a bad token is explained and can be replaced", k.testBadTokens)
	t.Run("a revoked token is not offered again", k.testRevokedToken)
	t.Run("work resumes once the token function does", k.testTokenFunction)
	t.Run("each new connection reads the password file", k.testPasswordFile)
}

func (s *service) doctor() (code int, output string) {
	s.T.Helper()
	doctor := proctest.Start(s.T, proctest.Command{Path: proctest.Build(s.T, "cmd/millrace"), Args: []string{"doctor", "--config", s.file}})
	return doctor.Wait(), doctor.Output()
}

func (k securedKafka) testRoundTrips(t *testing.T) {
	t.Parallel()
	client := k.authority.issue(t, x509.Certificate{})
	for name, settings := range map[string]string{
		"private CA":     k.via("TLS", k.tls("")),
		"server name":    k.via("NAMED", k.tls("server_name: kafka.internal")),
		"mutual TLS":     k.via("MUTUAL", k.mutual(client)),
		"mutual TLS 1.2": k.via("MUTUAL12", k.mutual(identity{certFile: client.bothFile, keyFile: client.bothFile})),
		"PLAIN":          k.via("PLAIN", sasl("plain", plainPassword)),
		"SCRAM-SHA-256":  k.via("SCRAM", k.tls(""), sasl("scram-sha-256", scramPassword)),
		"SCRAM-SHA-512":  k.via("SCRAM", k.tls(""), sasl("SCRAM-SHA-512", scramPassword)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			topic := strings.ReplaceAll(name, " ", "-")
			s := startService(t, topic, settings+", create_topics: {partitions: 2, replicas: 1}")
			s.publish("loan-7", name)
			s.requireHandled(name)
			second := millrace.Event{Topic: topic, Key: "loan-7", Type: "LoanChanged", Payload: []byte("in a run")}
			s.Publish(second, second)
			s.requireHandled("in a run")
			s.requireHandled("in a run")
			batches := kafkatest.Batches(t, k.plaintext(), topic)
			require.Len(t, batches[len(batches)-1].Records, 2)
			code, output := s.doctor()
			require.Zero(t, code, output)
		})
	}
}

func (k securedKafka) testCompression(t *testing.T) {
	t.Parallel()
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "ZSTD"} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			s := startService(t, kafkatest.Topic(t, k.plaintext(), 1), k.via("PLAINTEXT", "compression: "+codec))
			payload := strings.Repeat("loan ", 1000)
			s.publish("loan-7", payload)
			s.requireHandled(payload)

			broker := sarama.NewBroker(k.addresses["PLAINTEXT"])
			require.NoError(t, broker.Open(nil))
			defer broker.Close()
			fetch := &sarama.FetchRequest{Version: 10, MaxBytes: 1 << 20, SessionEpoch: -1}
			fetch.AddBlock(s.topic, 0, 0, 1<<20, -1)
			stored, err := broker.Fetch(fetch)
			require.NoError(t, err)
			require.Equal(t, strings.ToLower(codec), stored.GetBlock(s.topic, 0).RecordsSet[0].RecordBatch.Codec.String())
		})
	}
}

func (k securedKafka) testRefusals(t *testing.T) {
	t.Parallel()
	stranger := newAuthority(t, "stranger")
	foreign, expired := stranger.issue(t, x509.Certificate{}), k.authority.issue(t, x509.Certificate{NotAfter: anHourAgo()})
	const wrongPassword, rejected, missing = "wrong user name or password", "rejected our client certificate", "requires a client certificate"
	for name, c := range map[string]struct{ settings, reason string }{
		"PLAIN password":        {k.via("PLAIN", sasl("plain", "hunter2")), wrongPassword},
		"SCRAM password":        {k.via("SCRAM", k.tls(""), sasl("scram-sha-512", "hunter2")), wrongPassword},
		"mechanism":             {k.via("PLAIN", sasl("scram-sha-256", "hunter2")), "does not offer our SASL mechanism"},
		"no SASL":               {k.via("PLAIN"), "a port that requires SASL"},
		"needless SASL":         {k.via("PLAINTEXT", sasl("plain", "hunter2")), "does not use SASL"},
		"system authorities":    {k.via("TLS", "tls: {enabled: true}"), "certificate is not trusted"},
		"other authority":       {k.via("TLS", fmt.Sprintf("tls: {enabled: true, ca_file: %q}", stranger.certFile)), "certificate is not trusted"},
		"misnamed":              {k.via("NAMED", k.tls("")), "certificate is for another name"},
		"expired broker":        {k.via("EXPIRED", k.tls("")), "certificate has expired"},
		"no client":             {k.via("MUTUAL", k.tls("")), missing},
		"no client at 1.2":      {k.via("MUTUAL12", k.tls("")), missing},
		"foreign client":        {k.via("MUTUAL", k.mutual(foreign)), rejected},
		"foreign client at 1.2": {k.via("MUTUAL12", k.mutual(foreign)), rejected},
		"expired client":        {k.via("MUTUAL", k.mutual(expired)), rejected},
		"TLS to plaintext":      {k.via("PLAINTEXT", k.tls("")), "as on a plaintext port"},
		"plaintext to TLS":      {k.via("TLS"), "this port requires TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startService(t, "loans", c.settings)
			s.publish("loan-7", "opened")
			require.Contains(t, s.AwaitLog("cannot consume"), c.reason)
			require.Contains(t, s.AwaitLog("events wait in the outbox"), c.reason)
			code, output := s.doctor()
			require.Equal(t, 1, code)
			require.Contains(t, output, c.reason)
			require.Zero(t, s.attempts())
			require.NotContains(t, output+s.Logs.String(), "hunter2")
		})
	}
}

func (k securedKafka) testRotation(t *testing.T) {
	t.Parallel()
	old, fresh := k.authority.issue(t, x509.Certificate{NotAfter: anHourAgo()}), k.authority.issue(t, x509.Certificate{})
	s := startService(t, kafkatest.Topic(t, k.plaintext(), 1), k.via("MUTUAL", k.mutual(old)))
	s.publish("loan-7", "opened")
	s.AwaitLog("events wait in the outbox")

	require.NoError(t, os.Rename(fresh.certFile, old.certFile))
	require.NoError(t, os.Rename(fresh.keyFile, old.keyFile))

	s.requireHandled("opened")
	require.Zero(t, s.attempts())
}

// The forwarder spends no attempt on ErrUnanswered while Probe fails.
func (k securedKafka) testChangedPassword(t *testing.T) {
	t.Parallel()
	const user, mechanism = "rotated", sarama.SCRAM_MECHANISM_SHA_256
	k.setPassword(t, user, mechanism, "old")
	destination := k.scramClient(user, mechanism, "old").Publisher(patience)
	defer destination.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	topic, msg := kafkatest.Topic(t, k.plaintext(), 1), message.NewMessageWithContext(ctx, "1", nil)
	require.NoError(t, destination.Publish(topic, msg))

	k.setPassword(t, user, mechanism, "new")

	require.ErrorContains(t, destination.Probe(ctx), "wrong user name or password")
	err := destination.Publish(topic, msg)
	require.ErrorIs(t, err, messaging.ErrUnanswered)
	require.ErrorContains(t, err, "wrong user name or password")
}
