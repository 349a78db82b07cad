package interop_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging/kafka"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const refusedToken = "the broker refused our token"

var tokenStart = base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))

func token(scope string, life time.Duration) string {
	claims := fmt.Sprintf(`{"sub":"lending","scope":[%q],"exp":%.3f}`, scope, float64(time.Now().Add(life).UnixMilli())/1000)
	return tokenStart + "." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "."
}

// startIssuer returns the sasl section for an issuer on loopback.
func startIssuer(t *testing.T, life time.Duration, issue func(scope string) string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != "lending" || secret != "hunter2" {
			http.Error(w, "unknown client", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": %q, "expires_in": %.0f}`, issue(r.FormValue("scope")), life.Seconds())
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("sasl: {mechanism: oauthbearer, token_url: %q, client_id: lending, client_secret: hunter2, scope: kafka}", server.URL)
}

func replaceFile(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.Rename(writeFile(t, "next", text), path))
}

func (s *service) requireNoSecretIn(output string) {
	s.T.Helper()
	require.NotContains(s.T, output+s.Logs.String(), "hunter2")
	require.NotContains(s.T, output+s.Logs.String(), tokenStart)
}

func (s *service) tool(args ...string) string {
	s.T.Helper()
	tool := proctest.Start(s.T, proctest.Command{Path: proctest.Build(s.T, "cmd/millrace"), Args: append(args, "--config", s.file)})
	require.Zero(s.T, tool.Wait(), tool.Output())
	return tool.Output()
}

func (k securedKafka) testExpiringToken(t *testing.T) {
	t.Parallel()
	const life = 4 * time.Second
	var latest atomic.Value
	login := startIssuer(t, life, func(scope string) string {
		issued := token(scope, life)
		latest.Store(issued)
		return issued
	})
	s := startService(t, kafkatest.Topic(t, k.plaintext(), 1), k.via("TOKEN", k.tls(""), login))
	s.publish("loan-7", "before")
	s.requireHandled("before")

	inUse := latest.Load().(string)
	stale := kafka.NewCluster("", s.Config.Kafka).WithToken(func(context.Context) (string, error) { return inUse, nil })
	require.Eventually(t, func() bool {
		return strings.Contains(fmt.Sprint(stale.Ping(t.Context(), patience)), refusedToken)
	}, patience, life/8)

	s.publish("loan-7", "after")
	s.requireHandled("after")
	output := s.tool("doctor") + s.tool("config") + s.tool("consumer", "pause", "ledger", "--topic", s.topic)
	s.requireNoSecretIn(output + s.tool("consumer", "reset", "ledger", "--topic", s.topic, "--to", "newest", "--dry-run"))
}

func (k securedKafka) testBadTokens(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ token, reason string }{
		"expired":     {token("kafka", -time.Hour), refusedToken},
		"wrong scope": {token("billing", time.Hour), refusedToken},
		"no token":    {"hunter2!", refusedToken},
		"header":      {"Bearer " + token("kafka", time.Hour), "no token from kafka.sasl.token_file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := writeFile(t, "token", c.token)
			s := startService(t, kafkatest.Topic(t, k.plaintext(), 1), k.via("TOKEN", k.tls(""), fmt.Sprintf("sasl: {mechanism: OAUTHBEARER, token_file: %q}", file)))
			s.publish("loan-7", "opened")
			require.Contains(t, s.AwaitLog("cannot consume"), c.reason)
			require.Contains(t, s.AwaitLog("events wait in the outbox"), c.reason)
			code, output := s.doctor()
			require.Equal(t, 1, code)
			require.Contains(t, output, c.reason)
			require.Zero(t, s.attempts())

			replaceFile(t, file, token("kafka", time.Hour)+"\n")
			s.requireHandled("opened")
			s.requireNoSecretIn(output)
		})
	}
}

func (k securedKafka) testRevokedToken(t *testing.T) {
	t.Parallel()
	var issued atomic.Bool
	login := startIssuer(t, time.Hour, func(scope string) string {
		if !issued.Swap(true) {
			scope = "revoked"
		}
		return token(scope, time.Hour)
	})
	s := startService(t, kafkatest.Topic(t, k.plaintext(), 1), k.via("TOKEN", k.tls(""), login))
	s.publish("loan-7", "opened")
	s.requireHandled("opened")
}

// The function breaks while connections are open, so their next login is the first to fail.
func (k securedKafka) testTokenFunction(t *testing.T) {
	t.Parallel()
	for reason, fault := range map[string]func(testEnded <-chan struct{}) error{
		"the vault is sealed": func(<-chan struct{}) error { return errors.New("the vault is sealed") },
		"panic: no signer":    func(<-chan struct{}) error { panic("no signer") },
		"no answer in time":   func(testEnded <-chan struct{}) error { <-testEnded; return nil },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			var broken atomic.Bool
			s := startService(t, kafkatest.Topic(t, k.plaintext(), 1), k.via("TOKEN", k.tls(""), "session_timeout: 3s"), millrace.WithKafkaToken(func(context.Context) (string, error) {
				if broken.Load() {
					return "", fault(t.Context().Done())
				}
				return token("kafka", 2*time.Second), nil
			}))
			s.publish("loan-7", "before")
			s.requireHandled("before")

			broken.Store(true)
			s.AwaitLog("WithKafkaToken: " + reason)
			s.publish("loan-7", "meanwhile")
			s.Await("the forwarder's reason", func() bool {
				for line := range strings.Lines(s.Logs.String()) {
					if strings.Contains(line, "events wait in the outbox") && strings.Contains(line, reason) {
						return true
					}
				}
				return false
			})

			broken.Store(false)
			s.requireHandled("meanwhile")
			s.requireNoSecretIn("")
		})
	}
}

func (k securedKafka) testPasswordFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		listener, mechanism, password string
		version                       sarama.KafkaVersion // which decides how a login is encoded
	}{
		{"PLAIN", "plain", plainPassword, sarama.DefaultVersion},
		{"PLAIN", "PLAIN", plainPassword, sarama.V2_2_0_0},
		{"SCRAM", "scram-sha-512", scramPassword, sarama.DefaultVersion},
	} {
		settings, file := config.Default().Kafka, writeFile(t, "password", "old")
		settings.SASL = config.SASL{Mechanism: c.mechanism, Username: "lending", PasswordFile: file}
		settings.TLS = config.TLS{Enabled: c.listener == "SCRAM", CAFile: k.authority.certFile}
		shared := kafka.NewCluster("", settings).ClientConfig(t.Context(), patience)
		shared.Version, shared.ApiVersionsRequest = c.version, c.version == sarama.DefaultVersion
		connect := func() error {
			broker := sarama.NewBroker(k.addresses[c.listener])
			require.NoError(t, broker.Open(shared))
			defer broker.Close()
			_, err := broker.Connected()
			return err
		}
		require.ErrorIs(t, connect(), sarama.ErrSASLAuthenticationFailed)
		require.NoError(t, os.Remove(file))
		require.ErrorContains(t, connect(), "kafka.sasl.password_file: cannot open the file")
		replaceFile(t, file, "\uFEFF"+c.password+"\r\n")
		require.NoError(t, connect())
	}
}
