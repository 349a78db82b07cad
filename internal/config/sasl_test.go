package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const oauthClient = "mechanism: oauthbearer, client_id: c, client_secret: hunter2, "

func TestALoginTakesExactlyOneCredentialOfItsKind(t *testing.T) {
	for text, want := range map[string]string{
		"mechanism: oauthbearer":                                             "needs kafka.sasl.token_file or kafka.sasl.token_url",
		"mechanism: oauthbearer, token_file: t, password: hunter2":           "oauthbearer does not use kafka.sasl.password",
		"mechanism: plain, username: u, password: hunter2, token_file: t":    "plain does not use kafka.sasl.token_file",
		"mechanism: plain, username: u, password: hunter2, password_file: p": "but not both",
		"mechanism: oauthbearer, token_url: 'https://i', client_id: c":       "token_url: needs kafka.sasl.client_secret",
		"mechanism: oauthbearer, token_file: t, scope: s":                    "scope: needs kafka.sasl.token_url",
		"token_file: t":    "token_file: needs kafka.sasl.mechanism",
		"password_file: p": "password_file: needs kafka.sasl.mechanism",
		oauthClient + "token_url: 'https://i', token_file: t":     "but not both",
		oauthClient + "token_url: 'login.example/token'":          "must be a URL",
		oauthClient + "token_url: 'https://c:hunter2@i/'":         "must hold no credentials",
		oauthClient + "token_url: 'http://login.example/token'":   "must be https",
		oauthClient + "token_url: 'http://localhost.example/one'": "must be https",
	} {
		got := refusal(t, head+"kafka: {sasl: {"+text+"}}")
		require.Contains(t, got, want)
		require.NotContains(t, got, "hunter2")
	}
}

func TestAnIssuerOnHTTPSOrLoopbackLoadsAndItsSecretIsNotPrinted(t *testing.T) {
	for _, address := range []string{"https://login.example/token", "http://localhost:1/", "http://127.0.0.1:1", "http://[::1]:1"} {
		c := load(t, head+"kafka: {sasl: {"+oauthClient+"token_url: '"+address+"'}}")
		for _, format := range []func() ([]byte, error){c.YAML, c.JSON} {
			printed, err := format()
			require.NoError(t, err)
			require.Contains(t, string(printed), address)
			require.NotContains(t, string(printed), "hunter2")
		}
	}
}

func TestASASLPasswordFileIsReadAsPeopleSaveIt(t *testing.T) {
	c := valid()
	c.Kafka.SASL = SASL{Mechanism: Plain, Username: "u", PasswordFile: filepath.Join(t.TempDir(), "password")}
	require.ErrorContains(t, c.Validate(), "kafka.sasl.password_file: cannot open the file")
	for _, saved := range []string{"hunter2 é", "hunter2 é\n", "hunter2 é\r\n", "\uFEFFhunter2 é\r\n"} {
		require.NoError(t, os.WriteFile(c.Kafka.SASL.PasswordFile, []byte(saved), 0o600))
		password, err := LoadSASLPassword(c.Kafka.SASL)
		require.NoError(t, err)
		require.Equal(t, "hunter2 é", password)
	}
	for _, saved := range []string{"", "\n", "user\nhunter2\n", "\xff\xfeh\x00"} {
		require.NoError(t, os.WriteFile(c.Kafka.SASL.PasswordFile, []byte(saved), 0o600))
		require.ErrorContains(t, c.Validate(), "kafka.sasl.password_file: ")
		require.NotContains(t, c.Validate().Error(), "hunter2")
	}
}
