package config

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// numberFields gives every number and duration its own value, rising in field order.
func numberFields(v reflect.Value, next *int64) {
	for _, field := range v.Fields() {
		*next++
		switch {
		case field.Kind() == reflect.Struct:
			numberFields(field, next)
		case field.Type() == reflect.TypeFor[time.Duration]():
			field.SetInt(*next * int64(time.Minute+time.Millisecond))
		case field.CanInt():
			field.SetInt(*next)
		}
	}
}

func TestEverySettingPrintsAndLoadsBack(t *testing.T) {
	want := Config{
		Service:  "007",
		Database: Database{URL: `sqlite:a #b: "c" é\${d}.db`},
		Kafka: Kafka{
			Brokers: []string{"a:1", "[::1]:2"}, Compression: "zstd", Partitioner: SaramaPartitioner,
			TLS:  TLS{Enabled: true, CAFile: `C:\certs\ca.pem`, CertFile: "c.pem", KeyFile: "k.pem", ServerName: "kafka"},
			SASL: SASL{Mechanism: Plain, Username: "$ConnectionString", Password: masked},
		},
		Admin: Admin{Listen: ":9464", Token: masked},
	}
	numberFields(reflect.ValueOf(&want).Elem(), new(int64))
	want.Kafka.FetchBytes += 1024
	want.Kafka.MaxRequestBytes += 2048 // it must exceed the limit on a message

	text, err := want.YAML()
	require.NoError(t, err)
	require.Equal(t, want, load(t, string(text)))
}

func TestDefaultsPrintAsTheReferenceWritesThem(t *testing.T) {
	c := load(t, head)
	text, err := c.YAML()
	require.NoError(t, err)
	require.Equal(t, c, load(t, string(text)))
	for _, line := range []string{"retention: 168h", "alarm_age: 1m", "poll: 100ms", "create_topics: false", `token: ""`} {
		require.Contains(t, string(text), "  "+line+"\n")
	}
}

func TestJSONKeepsTypes(t *testing.T) {
	c := valid()
	c.Database.URL = "sqlite:\"é\\\U000e0001.db"
	c.Kafka.CreateTopics = TopicLayout{Partitions: 12, Replicas: 3}
	text, err := c.JSON()
	require.NoError(t, err)

	var got struct {
		Database struct{ URL string }
		Kafka    json.RawMessage
	}
	require.NoError(t, json.Unmarshal(text, &got))
	require.Equal(t, c.Database.URL, got.Database.URL)
	require.JSONEq(t, `{"brokers": [], "max_message_bytes": 1000000, "max_request_bytes": 0, "fetch_bytes": 0, "session_timeout": "10s",
		"create_topics": {"partitions": 12, "replicas": 3}, "compression": "none", "partitioner": "murmur2",
		"tls": {"enabled": false, "ca_file": "", "cert_file": "", "key_file": "", "server_name": ""},
		"sasl": {"mechanism": "", "username": "", "password": "", "password_file": "", "token_file": "",
			"token_url": "", "client_id": "", "client_secret": "", "scope": "", "allow_cleartext": false}}`, string(got.Kafka))
}

func TestPrintingMasksSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://app:hunter2@db/app":            "postgres://app:xxxxx@db/app",
		"postgres://app:a@hunter2@db/app":          "postgres://app:xxxxx@db/app",
		"postgres://db/app?pass%77ord=hunter2":     "postgres://db/app?password=xxxxx",
		"postgresql://db/app?sslpassword=hunter2":  "postgresql://db/app?sslpassword=xxxxx",
		"postgres://app:12/hunter2@db/app":         "xxxxx",
		"host=db password=hunter2":                 "xxxxx",
		"postgres://app@db/app?sslmode=verify-all": "postgres://app@db/app?sslmode=verify-all",
	} {
		c := valid()
		c.Database.URL, c.Admin.Token, c.Kafka.SASL.Password = text, "hunter2", "hunter2"
		for _, format := range []func() ([]byte, error){c.YAML, c.JSON} {
			printed, err := format()
			require.NoError(t, err)
			require.Contains(t, string(printed), want)
			require.NotContains(t, string(printed), "hunter2")
		}
	}
}

func TestALimitOnRequestsMustLeaveRoomForTheLargestEvent(t *testing.T) {
	c := Default()
	c.Service, c.Kafka.MaxRequestBytes = "lending", c.Kafka.MaxMessageBytes
	require.ErrorContains(t, c.Validate(), "kafka.max_request_bytes: must be at least 1024 above kafka.max_message_bytes")
	c.Kafka.MaxRequestBytes = 1 << 20
	require.NoError(t, c.Validate())
}
