package config

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func export(t *testing.T, assignments ...string) {
	t.Helper()
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
}

func TestEveryKeyHasAVariableOfItsOwn(t *testing.T) {
	seen := map[string]bool{}
	for _, key := range new(Config).keys() {
		name := key.variable()
		require.False(t, seen[name] || foreignVariable.MatchString(name+"=1"), name)
		seen[name] = true
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "hunter2:/\x01")
			_, variables, err := LoadWithEnv(write(t, head))
			require.ErrorContains(t, err, name+": "+key.name+": ")
			require.NotContains(t, err.Error(), "hunter2")
			require.Equal(t, Variables{Used: []string{name}}, variables)
		})
	}
}

func TestVariablesAsPeopleSetThemNeedNoFile(t *testing.T) {
	export(t, "MILLRACE_SERVICE=loans", "MILLRACE_DATABASE_URL=postgres://app:pw@db/app\r\n", "MILLRACE_KAFKA_BROKERS= a:1, b:2,\n",
		"MILLRACE_FORWARDER_BACKOFF_MAX=1d", "MILLRACE_FORWARDER_ENABLED=False", "MILLRACE_INBOX_ATTEMPTS=", "MILLRACE_RUNS_POLL=\n",
		"MILLRACE_KAFKA_CREATE_TOPICS_PARTITIONS=12", "MILLRACE_KAFKA_CREATE_TOPICS_REPLICAS=3", "MILLRACE_ADMIN_TOKEN=${a} #b\n")
	want := Default()
	want.Service, want.Database.URL, want.Admin.Token = "loans", "postgres://app:pw@db/app", "${a} #b"
	want.Kafka.Brokers, want.Kafka.CreateTopics = []string{"a:1", "b:2"}, TopicLayout{Partitions: 12, Replicas: 3}
	want.Forwarder.Backoff.Max, want.Forwarder.Enabled = 24*time.Hour, false
	got, _, err := LoadWithEnv("")
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestVariablesOverrideAndCompleteAFileButNotUnderLoad(t *testing.T) {
	export(t, "MILLRACE_SERVICE=cards", "MILLRACE_KAFKA_SASL_PASSWORD=pw", "MILLRACE_KAFKA_CREATE_TOPICS={partitions: 2, replicas: 1}")
	got, _, err := LoadWithEnv(write(t, head+"kafka: {sasl: {mechanism: plain, username: app}}"))
	require.NoError(t, err)
	require.Equal(t, []string{"cards", "app", "pw"}, []string{got.Service, got.Kafka.SASL.Username, got.Kafka.SASL.Password})
	require.Equal(t, TopicLayout{Partitions: 2, Replicas: 1}, got.Kafka.CreateTopics)
	require.Equal(t, "loans", load(t, head).Service)
}

func TestAClashOrAGapNamesTheVariable(t *testing.T) {
	for assignment, want := range map[string]string{
		"MILLRACE_FORWARDER_BACKOFF_MIN=1h":           "MILLRACE_FORWARDER_BACKOFF_MIN: forwarder.backoff.min: min (1h) must not be above",
		"MILLRACE_KAFKA_CREATE_TOPICS_PARTITIONS=3":   "MILLRACE_KAFKA_CREATE_TOPICS_PARTITIONS: kafka.create_topics.partitions: needs kafka.create_topics.replicas",
		"MILLRACE_DATABASE_URL=postgres://a:hunter#2": "MILLRACE_DATABASE_URL: database.url: is not a valid URL",
		"MILLRACE_SERVICE=loans":                      "MILLRACE_DATABASE_URL: database.url: is required",
		"MILLRACE_SERVICE=":                           ErrNoSettings.Error(),
	} {
		t.Run(assignment, func(t *testing.T) {
			export(t, assignment)
			_, _, err := LoadWithEnv("")
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error(), "hunter")
		})
	}
}

func TestAVariableThatTheFileRefersToMeansWhatTheFileSays(t *testing.T) {
	export(t, "MILLRACE_SERVICE=loans", "MILLRACE_DB=app.db")
	got, variables, err := LoadWithEnv(write(t, "service: ${MILLRACE_SERVICE}-eu\ndatabase:\n  url: sqlite:${MILLRACE_DB}"))
	require.NoError(t, err)
	require.Equal(t, "loans-eu", got.Service)
	require.Zero(t, variables)
}

func TestATypoIsReportedAndKubernetesNamesAreNot(t *testing.T) {
	export(t, "MILLRACE_PORT=tcp://10.0.0.1:80", "MILLRACE_SERVICE_HOST=10.0.0.1", "MILLRACE_SERVICE_PORT=80", "MILLRACE_SERVICE_PORT_HTTP=80",
		"MILLRACE_ADMIN_PORT=tcp://10.0.0.2:9464", "MILLRACE_ADMIN_PORT_9464_TCP_ADDR=10.0.0.2", "MILLRACE_KAFKA_SERVICE_HOST=10.0.0.3",
		"MILLRACE_TEST_ANYTHING=1", "MILLRACE_KAFKA_BROKER=a:1", "MILLRACE_DATABASE_PORT=5432")
	_, variables, err := LoadWithEnv(write(t, head))
	require.NoError(t, err)
	require.Len(t, variables.Unknown, 2)
	require.Contains(t, variables.Unknown[0], "MILLRACE_DATABASE_PORT names no key")
	require.Equal(t, "MILLRACE_KAFKA_BROKER names no key, and is ignored: did you mean MILLRACE_KAFKA_BROKERS?", variables.Unknown[1])
}

func TestALaterFaultNamesTheVariableOfItsKey(t *testing.T) {
	fault := &Error{Key: "database.url", Err: ErrNoSettings}
	require.ErrorContains(t, Variables{Used: []string{"MILLRACE_DATABASE_URL"}}.Blame(fault), "MILLRACE_DATABASE_URL: database.url")
	require.NotContains(t, Variables{}.Blame(fault).Error(), "MILLRACE_DATABASE_URL:")
}
