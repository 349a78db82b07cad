package inbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// produce sends as a stranger would, past the outbox.
func produce(r *rig.Rig, key, value string, headers ...string) {
	r.T.Helper()
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	producer, err := sarama.NewSyncProducer(r.Config.Kafka.Brokers, cfg)
	require.NoError(r.T, err)
	defer producer.Close()
	record := &sarama.ProducerMessage{Topic: rig.Loans, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value)}
	for i := 0; i < len(headers); i += 2 {
		record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(headers[i]), Value: []byte(headers[i+1])})
	}
	_, _, err = producer.SendMessage(record)
	require.NoError(r.T, err)
}

func TestAHandlerGetsTheEventThatWasPublished(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		events := []millrace.Event{
			{ID: "1", Topic: rig.Loans, Key: "a", Type: "Opened", Payload: []byte("x"), Headers: map[string]string{"h": "v", "type": "own"}, Position: 1},
			{ID: "2", Topic: rig.Loans, Key: "a", Type: "Emptied", Payload: []byte{}, Headers: map[string]string{}, Position: 2},
			{ID: "3", Topic: rig.Loans, Key: "a", Type: "Deleted", Headers: map[string]string{}, Position: 3},
		}
		r.Publish(events...)
		delivered := make(chan millrace.Event, len(events))
		r.HandleLoans(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
			delivered <- e
			return nil
		})
		r.Start()
		for _, want := range events {
			require.Equal(t, want, rig.Receive(t, delivered))
		}
	})
}

func TestAHandlersWritesAndEventsCommitOnceThroughFailuresAndPanics(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("next", 1, nil))
		var calls atomic.Int32
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := errors.Join(rig.Apply(ctx, tx, e), tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T"})); err != nil {
				return err
			}
			switch calls.Add(1) {
			case 1:
				return errors.New("not yet")
			case 2:
				panic("boom")
			}
			return nil
		})
		first := rig.Event("a", "1")
		first.ID = "same"
		r.Publish(first, first, rig.Event("a", "2"))
		r.Start()
		r.AwaitCount(2, "millrace_inbox")
		require.Equal(t, []string{"1", "2"}, r.Effects("a"))
		require.Equal(t, 2, r.Count("millrace_outbox WHERE topic = 'next'"))
		require.EqualValues(t, 4, calls.Load())
	})
}

func TestAStrangersRecordsAreToldApartByWhatTheyHave(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		produce(r, "a", "no id")
		produce(r, "a", "no id")
		produce(r, "a", "x1", "ce_source", "x", "ce_id", "1")
		produce(r, "a", "repeat", "ce_source", "x", "ce_id", "1")
		produce(r, "a", "y1", "ce_source", "y", "ce_id", "1")
		produce(r, "a", "last")
		r.HandleLoans(rig.Apply)
		r.Start()
		r.AwaitCount(1, "effects WHERE value = 'last'")
		require.Equal(t, []string{"no id", "no id", "x1", "y1", "last"}, r.Effects("a"))
	})
}

func TestEachConsumerNameGetsEveryEvent(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, errors.Join(r.Handle("one", rig.Loans, rig.Apply), r.Handle("two", rig.Loans, rig.Apply)))
		require.ErrorContains(t, r.Handle("one", rig.Loans, rig.Apply), "already handles")
		r.Publish(rig.Event("a", "1"))
		r.Start()
		r.AwaitCount(2, "effects")
		require.ErrorContains(t, r.Handle("late", rig.Loans, rig.Apply), "before Run")
	})
}

func TestMessagesReturnedToAnotherPublisherParkTheEventWithNoEffect(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		feed, router, other := make(rig.Feed), r.NewRouter(), gochannel.NewGoChannel(gochannel.Config{}, nil)
		router.AddHandler("ledger", rig.Loans, r.NewSubscriber("ledger", millrace.HandlerSource(feed)), "next", other, func(msg *message.Message) ([]*message.Message, error) {
			return []*message.Message{msg.Copy()}, rig.AsWatermillHandler(rig.Apply)(msg)
		})
		r.StartRouter(router)
		require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
		require.Zero(t, r.Count("effects"))
		require.Contains(t, r.Column("SELECT last_error FROM millrace_parked")[0], "the publisher from client.Publisher")
	})
}

func TestEventsFlowOnceAndInOrderThroughApacheKafka(t *testing.T) {
	t.Parallel()
	brokers := kafkatest.Apache(t)
	dbtest.Each(t, func(t *testing.T, url string) {
		r := rig.New(t, url, func(cfg *millrace.Config) { cfg.Kafka.Brokers = brokers })
		topic := kafkatest.Topic(t, brokers, 3)
		require.NoError(t, r.Handle("ledger", topic, rig.Apply))
		r.Start()
		_, want := rig.Series("", 10)
		for _, value := range want {
			for key := range 5 {
				e := millrace.Event{ID: fmt.Sprint(key, "-", value), Topic: topic, Key: fmt.Sprint(key), Type: "T", Payload: []byte(value)}
				r.Publish(e, e)
			}
		}
		r.AwaitCount(50, "millrace_inbox")
		for key := range 5 {
			require.Equal(t, want, r.Effects(fmt.Sprint(key)))
		}
	})
}

func TestAPartitionsBacklogDoesNotHoldUpTheOthers(t *testing.T) {
	r := rig.OnPostgres(t)
	backlog := slices.Repeat([]millrace.Event{rig.Event("busy", strings.Repeat("x", 400))}, 3000) // more than is read ahead
	r.Publish(backlog...)
	stop := r.Start()
	r.Drained()
	stop()

	r = r.Replica()
	var handled atomic.Int64
	passed := make(chan int64, 8)
	r.HandleLoans(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		if e.Key != "busy" {
			passed <- handled.Load()
			return nil
		}
		handled.Add(1)
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	r.Start()
	r.Await("the backlog to begin", func() bool { return handled.Load() > 0 })
	for key := range cap(passed) {
		r.Publish(rig.Event(fmt.Sprint(key), "x"))
	}
	require.Less(t, rig.Receive(t, passed), int64(len(backlog)/4), "the other partitions waited for the busy one")
}
