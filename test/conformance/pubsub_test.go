// Package conformance_test runs Watermill's own suite for a Pub/Sub, unchanged. Each message goes through
// the outbox, the forwarder, a broker and the inbox.
package conformance_test

import (
	"flag"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/tests"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

var full = flag.Bool("full", false, "run the suite at its full size on PostgreSQL and Apache Kafka, which it restarts")

// attempts outlasts the suite's 300 nacks of one message, each of which spends one.
const attempts = 1000

func TestWatermillsSuitePasses(t *testing.T) {
	// Two features are left out. A message that is read with no router can come twice, and
	// a consumer that has finished a message never gets it again.
	features := tests.Features{ConsumerGroups: true, GuaranteedOrder: true, Persistent: true, ForceShort: !*full}
	if *full {
		var brokers []string
		brokers, features.RestartServiceCommand = restartableKafka(t)
		runSuite(t, features, dbtest.Postgres(t), brokers)
		return
	}
	dbtest.Each(t, func(t *testing.T, url string) {
		runSuite(t, features, url, kafkatest.Fake(t, broker.Options{}).Addrs())
	})
}

func runSuite(t *testing.T, features tests.Features, databaseURL string, brokers []string) {
	t.Helper()
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "conformance", databaseURL, brokers
	cfg.Database.MaxConnections = 4 // the suite has over 60 clients at once
	cfg.Kafka.CreateTopics.Partitions, cfg.Kafka.CreateTopics.Replicas = 4, 1
	cfg.Inbox.Attempts, cfg.Inbox.Backoff = attempts, millrace.Backoff{Min: time.Millisecond, Max: 5 * time.Millisecond}
	forwarder := rig.Connect(t, cfg)
	require.NoError(t, forwarder.Migrate(t.Context()))
	forwarder.Start()

	// A client has one subscription of a name and topic at a time, so each Pub/Sub is a replica.
	inGroup := func(t *testing.T, consumer string) (message.Publisher, message.Subscriber) {
		replica := rig.Connect(t, cfg)
		subscriber, err := replica.Subscriber(consumer)
		require.NoError(t, err)
		return replica.Publisher(payloadAsKey, millrace.PublisherCommits()), subscriber
	}
	tests.TestPubSub(t, features, func(t *testing.T) (message.Publisher, message.Subscriber) { return inGroup(t, "reader") }, inGroup)
}

// payloadAsKey suits the suite, which expects order among messages with equal payloads.
func payloadAsKey(_ string, msg *message.Message) (string, error) { return string(msg.Payload), nil }
