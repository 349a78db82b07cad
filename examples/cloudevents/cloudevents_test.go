package cloudevents_test

import (
	"context"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// throughKafka publishes an event, and returns what the CloudEvents SDK makes of its record.
func throughKafka(t *testing.T, e millrace.Event) *event.Event {
	t.Helper()
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = "lending/loans", dbtest.SQLite(t)
	cfg.Kafka.Brokers = kafkatest.Fake(t, broker.Options{}).Addrs()
	e.Topic = kafkatest.Topic(t, cfg.Kafka.Brokers, 1)
	client, err := millrace.Open(t.Context(), cfg)
	require.NoError(t, err)
	require.NoError(t, client.Migrate(t.Context()))
	require.NoError(t, client.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, e) }))
	stopped := make(chan error, 1)
	go func() { stopped <- client.Run(t.Context()) }()
	t.Cleanup(func() {
		require.NoError(t, <-stopped)
		require.NoError(t, client.Close())
	})

	consumer, err := sarama.NewConsumer(cfg.Kafka.Brokers, nil)
	require.NoError(t, err)
	defer consumer.Close()
	partition, err := consumer.ConsumePartition(e.Topic, 0, sarama.OffsetOldest)
	require.NoError(t, err)
	defer partition.Close()
	select {
	case record := <-partition.Messages():
		decoded, err := binding.ToEvent(t.Context(), kafka_sarama.NewMessageFromConsumerMessage(record))
		require.NoError(t, err)
		require.NoError(t, decoded.Validate())
		return decoded
	case <-time.After(time.Minute):
		t.Fatal("no record arrived")
		return nil
	}
}

func TestTheSDKDecodesEveryAttribute(t *testing.T) {
	t.Parallel()
	began := time.Now().Truncate(time.Second)

	got := throughKafka(t, millrace.Event{
		ID: "event-1", Key: "loan-7", Type: "LoanOpened",
		Payload: []byte(`{"applicant":"Zoë"}`), Headers: map[string]string{"content-type": "application/json"},
	})

	require.Equal(t, event.CloudEventsVersionV1, got.SpecVersion())
	require.Equal(t, "event-1", got.ID())
	require.Equal(t, "LoanOpened", got.Type())
	require.Equal(t, "lending/loans", got.Source())
	require.WithinRange(t, got.Time(), began, time.Now())
	require.Equal(t, "1", got.Extensions()["millraceposition"])
	require.Equal(t, event.ApplicationJSON, got.DataContentType())
	var loan struct{ Applicant string }
	require.NoError(t, got.DataAs(&loan))
	require.Equal(t, "Zoë", loan.Applicant)
}

func TestTheSDKDecodesAnEventWithNoKeyPayloadOrHeaders(t *testing.T) {
	t.Parallel()

	got := throughKafka(t, millrace.Event{Type: "DayEnded"})

	require.Equal(t, "DayEnded", got.Type())
	require.Nil(t, got.Data())
	require.NotContains(t, got.Extensions(), "millraceposition")
}
