package broker_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const (
	topic    = "loans"
	patience = 30 * time.Second
)

func TestMain(m *testing.M) {
	// sarama's metrics start one ticker for the life of the process.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick"))
}

func newClient(t *testing.T, addrs []string) sarama.Client {
	t.Helper()
	config := sarama.NewConfig()
	config.Metadata.Retry.Max = 0
	config.Producer.Return.Successes = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Retry.Max = 0
	config.Producer.Retry.Backoff = 0 // sarama sleeps after a failure even when it will not retry.
	config.Consumer.MaxWaitTime = 10 * time.Millisecond
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Group.Session.Timeout = time.Second
	config.Consumer.Group.Heartbeat.Interval = 100 * time.Millisecond
	client, err := sarama.NewClient(addrs, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func newSender(t *testing.T, addrs []string) func(value string) error {
	t.Helper()
	producer, err := sarama.NewSyncProducerFromClient(newClient(t, addrs))
	require.NoError(t, err)
	t.Cleanup(func() { _ = producer.Close() })
	return func(value string) error {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
		return err
	}
}

func values(t *testing.T, addrs []string) []string {
	t.Helper()
	var values []string
	for _, record := range kafkatest.Records(t, addrs, topic) {
		values = append(values, string(record.Value))
	}
	return values
}

// firstReader commits the first record that it is given, and ends the session.
type firstReader struct{ value string }

func (*firstReader) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*firstReader) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (r *firstReader) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	if message, ok := <-claim.Messages(); ok {
		r.value = string(message.Value)
		session.MarkMessage(message, "")
		session.Commit()
	}
	return nil
}

func consumeOne(t *testing.T, addrs []string) string {
	t.Helper()
	group, err := sarama.NewConsumerGroupFromClient("risk", newClient(t, addrs))
	require.NoError(t, err)
	defer group.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var reader firstReader
	require.NoError(t, group.Consume(ctx, []string{topic}, &reader))
	return reader.value
}

func TestRecordsAndOffsetsSurviveSIGKILL(t *testing.T) {
	const dirVariable = "BROKER_DIR"
	if dir := os.Getenv(dirVariable); dir != "" {
		b := kafkatest.Fake(t, broker.Options{Dir: dir, Partitions: 1, AutoCreateTopics: true})
		fmt.Println("listening", b.Addrs()[0])
		time.Sleep(time.Hour)
	}
	command := proctest.Command{Path: os.Args[0], Args: []string{"-test.run=" + t.Name()}, Env: []string{dirVariable + "=" + t.TempDir()}}
	var sent []string
	for life := range 3 {
		child := proctest.Start(t, command)
		addrs := child.WaitLine("listening (.+)")[1:]
		require.Equal(t, sent, values(t, addrs))
		send := newSender(t, addrs)
		for range 2 {
			sent = append(sent, strconv.Itoa(len(sent)))
			require.NoError(t, send(sent[len(sent)-1]))
		}
		require.Equal(t, sent[life], consumeOne(t, addrs))
		child.Kill()
	}
}

func TestDirectoryServesOneBrokerAtATime(t *testing.T) {
	opts := broker.Options{Dir: t.TempDir()}
	first := kafkatest.Fake(t, opts)
	require.NoError(t, first.CreateTopic(topic, 1, nil))
	require.NoError(t, newSender(t, first.Addrs())("kept"))
	_, err := broker.Start(opts)
	require.ErrorContains(t, err, "another broker is using")

	first.Close()
	second := kafkatest.Fake(t, opts)
	require.NoError(t, second.CreateTopic(topic, 1, nil))
	require.Equal(t, []string{"kept"}, values(t, second.Addrs()))
}

func TestTopicsAreCreatedOnlyOnRequestAndKeepTheirSettings(t *testing.T) {
	b := kafkatest.Fake(t, broker.Options{Partitions: 7})
	require.ErrorIs(t, newSender(t, b.Addrs())("early"), sarama.ErrUnknownTopicOrPartition)

	require.NoError(t, b.CreateTopic(topic, 0, map[string]string{"max.message.bytes": "200"}))
	require.Len(t, b.Cluster().PartitionInfos(topic), 7)
	require.ErrorIs(t, newSender(t, b.Addrs())(string(make([]byte, 201))), sarama.ErrMessageSizeTooLarge)
}

func TestOtherProtocolsLoseOnlyTheirConnection(t *testing.T) {
	b, send := startWithTopic(t)
	for _, garbage := range []string{"GET / HTTP/1.1\r\n\r\n", "\x00\x00\x00\x0a\x7f\x7f\x00\x00\x00\x00\x00\x00\x00\x00"} {
		conn, err := net.Dial("tcp", b.Addrs()[0])
		require.NoError(t, err)
		require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
		_, err = io.WriteString(conn, garbage)
		require.NoError(t, err)
		_, err = io.ReadAll(conn)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		require.NoError(t, conn.Close())
	}
	require.NoError(t, send("still here"))
}

func TestEveryIdleFetchIsAnsweredWithinTheLimit(t *testing.T) {
	t.Parallel()
	b, err := broker.Start(broker.Options{})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	require.NoError(t, b.CreateTopic(topic, 1, nil))
	b.AnswerFetchesWithin(time.Millisecond)
	leader, err := newClient(t, b.Addrs()).Leader(topic, 0)
	require.NoError(t, err)
	for range 2 {
		fetch := &sarama.FetchRequest{Version: 4, MinBytes: 1, MaxBytes: 1 << 20, MaxWaitTime: int32(time.Hour.Milliseconds())}
		fetch.AddBlock(topic, 0, 0, 1<<20, -1)
		answer, err := leader.Fetch(fetch)
		require.NoError(t, err)
		require.Equal(t, sarama.ErrNoError, answer.GetBlock(topic, 0).Err)
	}
}
