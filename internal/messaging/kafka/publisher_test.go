package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/IBM/sarama"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func publisherOn(t *testing.T, cluster Cluster) *Publisher {
	p := cluster.Publisher(patience)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func keyed(ctx context.Context, key string) *message.Message {
	return message.NewMessageWithContext(messaging.WithPlacement(ctx, messaging.Placement{Key: key}), "1", []byte("value"))
}

func TestASendToASilentBrokerEndsWithItsContext(t *testing.T) {
	cluster, server := embedded(t)
	p := publisherOn(t, cluster)
	require.NoError(t, p.Publish("loans", keyed(t.Context(), "a")))
	server.Silence(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.EqualError(t, p.Publish("loans", keyed(ctx, "a")), "no answer from the broker in 1m0s")
}

// Sends that go alone take turns, and the refusals before them have used up some of their time.
func TestASendWhoseTurnComesTooLateIsNotBlamed(t *testing.T) {
	cluster, server := embedded(t)
	p := publisherOn(t, cluster)
	require.NoError(t, p.Publish("loans", keyed(t.Context(), "a")))
	server.Delay(100 * time.Millisecond)
	ctx, cancel := context.WithTimeout(messaging.WithPlacement(t.Context(), messaging.Placement{Key: "a", Alone: true}), patience/10)
	defer cancel()
	verdicts := make(chan error, 300)
	for range cap(verdicts) {
		go func() { verdicts <- p.Publish("loans", message.NewMessageWithContext(ctx, "1", nil)) }()
	}
	counts := map[error]int{}
	for range cap(verdicts) {
		counts[<-verdicts]++
	}
	require.ElementsMatch(t, []error{nil, messaging.ErrUntried}, slices.Collect(maps.Keys(counts)))
}

func TestTheFirstSendAfterAnOutageSucceeds(t *testing.T) {
	cluster, server := embedded(t)
	p := publisherOn(t, cluster)
	require.NoError(t, p.Publish("loans", keyed(t.Context(), "a")))
	server.Stop()
	require.ErrorIs(t, p.Probe(t.Context()), messaging.ErrUnanswered)
	require.NoError(t, server.Resume())
	require.Eventually(t, func() bool { return p.Probe(t.Context()) == nil }, patience, time.Millisecond)
	require.NoError(t, p.Publish("loans", keyed(t.Context(), "a")))
}

func TestEverySendToAMissingTopicNamesTheCause(t *testing.T) {
	cluster, _ := embedded(t)
	p := publisherOn(t, cluster)
	for range 10 {
		require.ErrorIs(t, p.Publish("missing", keyed(t.Context(), "a")), messaging.ErrTopic)
	}
}

func TestSingleEventsAndRunsMoveTogetherOnceNewPartitionsAreKnown(t *testing.T) {
	cluster, server := embedded(t)
	const key, hash = "foobar", -790332482 & 0x7fffffff // from Apache Kafka's own UtilsTest
	p, msg := publisherOn(t, cluster), keyed(t.Context(), key)
	sendOneAndARun := func() {
		require.NoError(t, p.Publish("loans", msg))
		require.NoError(t, p.Publish("loans", msg, msg))
	}
	require.NoError(t, p.Publish("loans", msg))
	kafkatest.AddPartitions(t, server.Addrs(), "loans", 4)
	sendOneAndARun()
	p.topics.refresh()
	sendOneAndARun()
	counts := map[int32]int{}
	for _, record := range kafkatest.Records(t, server.Addrs(), "loans") {
		counts[record.Partition]++
	}
	require.Equal(t, map[int32]int{0: 4, hash % 4: 3}, counts)
}

func TestOurRecordIsTheOneThatWatermillKafkaWouldMake(t *testing.T) {
	cluster, server := embedded(t)
	msg := keyed(t.Context(), "a")
	msg.Metadata = message.Metadata{"a": "b", "empty": "", "long": fmt.Sprintf("%300d", 1)}
	require.NoError(t, publisherOn(t, cluster).Publish("loans", msg))
	cfg := wkafka.DefaultSaramaSyncPublisherConfig()
	cfg.Version = sarama.DefaultVersion
	theirs, err := wkafka.NewPublisher(wkafka.PublisherConfig{
		Brokers: server.Addrs(), OverwriteSaramaConfig: cfg,
		Marshaler: wkafka.NewWithPartitioningMarshaler(func(string, *message.Message) (string, error) { return "a", nil }),
	}, nil)
	require.NoError(t, err)
	defer theirs.Close()
	require.NoError(t, theirs.Publish("loans", msg))

	records := kafkatest.Records(t, server.Addrs(), "loans")
	require.Len(t, records, 2)
	require.ElementsMatch(t, records[1].RawHeaders, records[0].RawHeaders)
	require.Equal(t, records[1].Key, records[0].Key)
	require.Equal(t, records[1].Value, records[0].Value)
}
