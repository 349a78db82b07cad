// Package adopting follows the guide in docs/adopting.md, whose diff it applies and whose SQL it runs as it is written.
package adopting

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	watermillsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const (
	loans           = 8
	millraceBacklog = "SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL"
)

// service writes rounds of events: one for each loan, whose payload is the round's number.
type service struct {
	*millrace.Client
	t      *testing.T
	rounds []string
}

func TestAServiceLeavesTheStockOutboxWithNothingLostOrReordered(t *testing.T) {
	blocks := guideBlocks(t, "sql")
	require.Len(t, blocks, 2)
	redirect, stockBacklog := blocks[0], blocks[1]
	brokers := kafkatest.Fake(t, broker.Options{AutoCreateTopics: true, Partitions: 7}).Addrs()
	s := open(t, ownServer(t), brokers)
	require.NoError(t, s.Migrate(t.Context()))

	stock := s.stockForwarder(brokers)
	s.write(s.oldBuild)
	s.write(s.oldBuild)
	_, err := s.DB().Exec(redirect)
	require.NoError(t, err)
	for range 3 { // a rolling deploy
		s.write(s.newBuild)
		s.write(s.oldBuild)
	}

	require.Equal(t, 2*loans, s.count(stockBacklog))
	ended := make(chan error, 1)
	go func() { ended <- stock.Run(t.Context()) }()
	s.awaitZero(stockBacklog)
	require.NoError(t, errors.Join(stock.Close(), <-ended))
	go func() { ended <- s.Run(t.Context()) }()
	s.write(s.oldBuild)
	s.write(s.newBuild)
	s.awaitZero(millraceBacklog)
	require.NoError(t, errors.Join(s.Close(), <-ended))

	type place struct {
		key       string
		partition int32
	}
	arrived := map[place][]string{}
	for _, record := range kafkatest.Records(t, brokers, "loans") {
		at := place{string(record.Key), record.Partition}
		arrived[at] = append(arrived[at], string(record.Value))
		require.Equal(t, at.key+"/"+string(record.Value), record.Headers[kafka.UUIDHeaderKey])
	}
	require.Len(t, arrived, loans, "a loan has moved to another partition")
	for at, rounds := range arrived {
		require.Equal(t, s.rounds, rounds, at.key)
	}
}

// ownServer is needed since any open transaction on a server holds up the stock forwarder.
func ownServer(t *testing.T) (url string) {
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server.URL()
}

func open(t *testing.T, url string, brokers []string) *service {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers, cfg.Kafka.Partitioner = "lending", url, brokers, "sarama"
	client, err := millrace.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return &service{Client: client, t: t}
}

func (s *service) stockForwarder(brokers []string) *forwarder.Forwarder {
	subscriber, err := watermillsql.NewSubscriber(s.DB(), watermillsql.SubscriberConfig{
		SchemaAdapter: watermillsql.DefaultPostgreSQLSchema{}, OffsetsAdapter: watermillsql.DefaultPostgreSQLOffsetsAdapter{},
	}, nil)
	require.NoError(s.t, err)
	require.NoError(s.t, subscriber.SubscribeInitialize("forwarder_topic"))
	keyed := kafka.NewWithPartitioningMarshaler(func(_ string, m *message.Message) (string, error) { return m.Metadata["partitionkey"], nil })
	publisher, err := kafka.NewPublisher(kafka.PublisherConfig{Brokers: brokers, Marshaler: keyed}, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, publisher.Close()) })
	stock, err := forwarder.NewForwarder(subscriber, publisher, watermill.NopLogger{}, forwarder.Config{})
	require.NoError(s.t, err)
	return stock
}

func (s *service) oldBuild(tx *sql.Tx) message.Publisher {
	table, err := watermillsql.NewPublisher(tx, watermillsql.PublisherConfig{SchemaAdapter: watermillsql.DefaultPostgreSQLSchema{}}, nil)
	require.NoError(s.t, err)
	return forwarder.NewPublisher(table, forwarder.PublisherConfig{})
}

func (s *service) newBuild(tx *sql.Tx) message.Publisher { return s.Bind(tx).Publisher() }

func (s *service) write(build func(*sql.Tx) message.Publisher) {
	round := strconv.Itoa(len(s.rounds) + 1)
	tx, err := s.DB().BeginTx(context.Background(), nil)
	require.NoError(s.t, err)
	for loan := range loans {
		key := "loan-" + strconv.Itoa(loan)
		msg := message.NewMessage(key+"/"+round, []byte(round))
		msg.Metadata = message.Metadata{"partitionkey": key, "type": "Changed"}
		require.NoError(s.t, build(tx).Publish("loans", msg))
	}
	require.NoError(s.t, tx.Commit())
	s.rounds = append(s.rounds, round)
}

func (s *service) count(query string) (n int) {
	assert.NoError(s.t, s.DB().QueryRow(query).Scan(&n))
	return n
}

func (s *service) awaitZero(query string) {
	require.Eventually(s.t, func() bool { return s.count(query) == 0 }, time.Minute, 10*time.Millisecond, query)
}
