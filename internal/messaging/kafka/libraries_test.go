package kafka

// Each test here pins something that a workaround relies on, and fails if an upgrade changes it.
// The workarounds that need a whole consumer are pinned in test/inbox, by positions_test.go and park_isolation_test.go.

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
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
	return Source{Kafka: cluster, Group: "ledger:loans", Report: func(messaging.Part, error) {}, Store: db, Routine: consumerstore.NewRoutine(db), Telemetry: telemetry.New("lending", log, noop.NewTracerProvider())}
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
