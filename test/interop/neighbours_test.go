package interop_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// onSharedKafka returns a service with a name and a topic of its own, on the Apache Kafka that others use too.
func onSharedKafka(t *testing.T, tune rig.Tuning) rig.LogRig {
	t.Helper()
	t.Parallel()
	brokers := kafkatest.Apache(t)
	topic := kafkatest.Topic(t, brokers, 1)
	r := rig.New(t, dbtest.SQLite(t), tune, func(cfg *millrace.Config) { cfg.Service, cfg.Kafka.Brokers = topic, brokers })
	return rig.LogRig{Rig: r, Brokers: brokers, Topic: topic}
}

func TestAStrangersOpenTransactionShowsInTheLagAndRaisesTheAlarm(t *testing.T) {
	r := onSharedKafka(t, func(cfg *millrace.Config) { cfg.Inbox.AlarmAge = time.Second })
	stranger := r.Producer(r.Topic)
	defer stranger.Close()
	require.NoError(t, stranger.BeginTxn())
	require.NoError(t, stranger.SendMessages(r.Records(1, 1)))
	r.Write(2, 10)
	r.Consume()
	operator := r.Operator()
	awaitStatus := func(holds func(admin.ConsumerStatus) bool) (status admin.ConsumerStatus) {
		r.Await("the consumer's status", func() bool {
			var err error
			status, err = operator.Consumer(t.Context(), inboxstore.Subscription{Consumer: "ledger", Topic: r.Topic})
			return err == nil && status.LagKnown && holds(status)
		})
		return status
	}

	require.EqualValues(t, 10, awaitStatus(func(admin.ConsumerStatus) bool { return true }).Lag)
	awaitStatus(func(c admin.ConsumerStatus) bool { return c.Behind })
	r.AwaitLog("open Kafka transaction")
	require.Empty(t, r.Effects("a"))

	require.NoError(t, stranger.AbortTxn())
	awaitStatus(func(c admin.ConsumerStatus) bool { return c.Lag == 0 && !c.Behind })
	require.Equal(t, rig.Numbers(2, 10), r.Effects("a"))
}

func TestAQuotaOnTheServicesClientIDCostsNoEventAnAttempt(t *testing.T) {
	r := onSharedKafka(t, func(cfg *millrace.Config) { cfg.Forwarder.Lease = 12 * time.Second })
	brokers, err := sarama.NewClusterAdmin(r.Brokers, nil)
	require.NoError(t, err)
	defer brokers.Close()
	client := sarama.QuotaEntityComponent{EntityType: sarama.QuotaEntityClientID, MatchType: sarama.QuotaMatchExact, Name: "millrace-" + r.Config.Service}
	require.NoError(t, brokers.AlterClientQuotas([]sarama.QuotaEntityComponent{client}, sarama.ClientQuotasOp{Key: "producer_byte_rate", Value: 20_000}, false))
	r.Await("the quota", func() bool {
		found, err := brokers.DescribeClientQuotas([]sarama.QuotaFilterComponent{{EntityType: client.EntityType, MatchType: client.MatchType, Match: client.Name}}, false)
		return err == nil && len(found) == 1
	})
	r.Start()

	// Kafka averages over ten seconds, so this one event is answered with a throttle of ten more.
	large := make([]byte, 400_000)
	_, _ = rand.Read(large) // it never fails
	r.Publish(millrace.Event{Topic: r.Topic, Key: "a", Type: "T", Payload: large})
	r.AwaitCount(0, rig.PendingRows)
	r.Publish(millrace.Event{Topic: r.Topic, Key: "a", Type: "T"}, millrace.Event{Topic: r.Topic, Key: "b", Type: "T"})
	r.AwaitCount(0, rig.PendingRows)

	require.Zero(t, r.Count("millrace_outbox WHERE attempts > 0"))
	require.Contains(t, r.Logs.String(), "throttles")
	require.NotContains(t, r.Logs.String(), "no answer")
	require.Len(t, kafkatest.Records(t, r.Brokers, r.Topic), 3)
}
