package kafka

// Each test here pins something that a workaround relies on, and fails if an upgrade changes it.
// The workarounds that need a whole consumer are pinned in test/inbox, by positions_test.go and park_isolation_test.go.

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/IBM/sarama"
	wkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/eapache/go-resiliency/breaker"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const patience = time.Minute

func embedded(t *testing.T) (Cluster, *broker.Broker) {
	t.Helper()
	t.Parallel()
	server, cluster := kafkatest.Fake(t, broker.Options{}), NewCluster("lending", config.Default().Kafka)
	require.NoError(t, server.CreateTopic("loans", 1, nil))
	cluster.Config.Brokers = server.Addrs()
	return cluster, server
}

func sourceOn(t *testing.T, cluster Cluster) Source {
	t.Helper()
	cfg, log := config.Default(), slog.New(slog.DiscardHandler)
	cfg.Database.URL = dbtest.SQLite(t)
	db, err := store.Open(t.Context(), cfg.Database, log)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	require.NoError(t, db.Migrate(t.Context()))
	return Source{Kafka: cluster, Group: "ledger:loans", Failed: func(error) {}, Store: db, Telemetry: telemetry.New("lending", log, noop.NewTracerProvider())}
}

func recordTo(topic string) messaging.Record {
	return messaging.Record{Topic: topic, Key: "a", Message: message.NewMessage("1", []byte("value"))}
}

func TestASubscriptionEndsWithTheReasonWhenItCannotJoinItsGroup(t *testing.T) {
	cluster, server := embedded(t)
	server.Cluster().ControlKey(int16(kmsg.JoinGroup), func(request kmsg.Request) (kmsg.Response, error, bool) {
		server.Cluster().KeepControl()
		response, _ := request.ResponseKind().(*kmsg.JoinGroupResponse)
		response.ErrorCode = kerr.GroupAuthorizationFailed.Code
		return response, nil, true
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()

	err := sourceOn(t, cluster).Consume(ctx, inboxstore.Subscription{Consumer: "ledger", Topic: "loans"}, nil, func() {})

	require.NoError(t, ctx.Err(), "the subscription went on by itself")
	require.ErrorIs(t, err, sarama.ErrGroupAuthorizationFailed)
}

func TestASendToASilentBrokerEndsWithItsContext(t *testing.T) {
	cluster, server := embedded(t)
	p := producer{kafka: cluster, timeout: patience}
	defer p.close()
	require.NoError(t, p.send(t.Context(), recordTo("loans")))
	server.Silence(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, p.send(ctx, recordTo("loans")), context.DeadlineExceeded)
}

func TestAProducerIsMadeWhileTheBrokerIsDown(t *testing.T) {
	cluster, server := embedded(t)
	server.Stop()
	p := producer{kafka: cluster, timeout: patience}
	defer p.close()
	conn, err := p.acquire()
	require.NoError(t, err)
	conn.senders.Done()
}

func TestAClientsConnectionsEndWithItsContext(t *testing.T) {
	cluster, server := embedded(t)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	conn := sarama.NewBroker(server.Addrs()[0])
	defer conn.Close()
	require.NoError(t, connect(conn, cluster.ClientConfig(ctx, patience)))
	cut()
	require.Eventually(t, func() bool {
		_, err := conn.GetMetadata(&sarama.MetadataRequest{Version: 1})
		return err != nil
	}, patience, time.Millisecond)
}

func TestSaramaHidesAMissingTopicBehindItsCircuitBreakerAndWeDoNot(t *testing.T) {
	cluster, _ := embedded(t)
	bare, ours := producer{kafka: cluster, timeout: patience}, cluster.Destination(patience)
	defer bare.close()
	defer ours.Close()
	var hidden bool
	for range 10 {
		hidden = hidden || errors.Is(bare.send(t.Context(), recordTo("missing")), breaker.ErrBreakerOpen)
		require.ErrorIs(t, ours.Send(t.Context(), recordTo("missing")), messaging.ErrTopic)
	}
	require.True(t, hidden)
}

func TestOurRecordIsTheOneThatWatermillKafkaWouldMake(t *testing.T) {
	msg := message.NewMessageWithContext(&sendContext{Context: t.Context()}, "1", []byte("value"))
	msg.Metadata = message.Metadata{"a": "b", "empty": ""}
	ours, err := recordMarshaler{}.Marshal("loans", msg)
	require.NoError(t, err)
	theirs, err := wkafka.DefaultMarshaler{}.Marshal("loans", msg)
	require.NoError(t, err)
	require.ElementsMatch(t, theirs.Headers, ours.Headers)
	ours.Headers, theirs.Headers, ours.Metadata = nil, nil, nil
	require.Equal(t, theirs, ours)
}
