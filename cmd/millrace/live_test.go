package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// onlyOperatorsRetry leaves every second try to the command under test.
const onlyOperatorsRetry = `forwarder: {backoff: {min: 1h, max: 1h}, alarm_age: 1h}
inbox: {attempts: 1, retry_parked: 0s}
runs: {lease: 2s, poll: 50ms}
`

// onBothWithKafka is onBoth with a broker that has the topic "loans" and creates no other.
func onBothWithKafka(t *testing.T, test func(*testing.T, site, *broker.Broker)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		kafka := kafkatest.Fake(t, broker.Options{})
		require.NoError(t, kafka.CreateTopic("loans", 1, nil))
		s := newSite(t, url, fmt.Sprintf("kafka: {brokers: [%q]}\n%s", kafka.Addrs()[0], onlyOperatorsRetry))
		s.must("migrate")
		test(t, s, kafka)
	})
}

func (s site) publish(topic, key string, ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		s.exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type, payload) VALUES ($1, $2, $3, 'Noted', $4)", id, topic, key, []byte("of "+id))
	}
}

// ids returns the ids that a list command prints.
func (s site) ids(args ...string) []string {
	s.t.Helper()
	ids := []string{}
	for _, row := range decode[[]struct{ ID string }](s.t, s.must(append(args, "--json")...)) {
		ids = append(ids, row.ID)
	}
	return ids
}

func (s site) awaitIDs(want []string, args ...string) {
	s.t.Helper()
	rig.AwaitEqual(s.t, want, func() []string { return s.ids(args...) })
}

func (s site) fails(code int, cause string, args ...string) {
	s.t.Helper()
	result := s.run(args...)
	require.Equal(s.t, code, result.code, "%v: %s", args, result.stderr)
	require.Contains(s.t, result.stderr, cause)
	require.Empty(s.t, result.stdout)
}

func idsInKafka(t *testing.T, kafka *broker.Broker, topic string) (ids []string) {
	t.Helper()
	for _, record := range kafkatest.Records(t, kafka.Addrs(), topic) {
		ids = append(ids, record.Headers["ce_id"])
	}
	return ids
}
