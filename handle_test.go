package millrace_test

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
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// produce sends as a stranger would, past the outbox.
func (r *rig) produce(key, value string, headers ...string) {
	r.t.Helper()
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	producer, err := sarama.NewSyncProducer(r.cfg.Kafka.Brokers, cfg)
	require.NoError(r.t, err)
	defer producer.Close()
	record := &sarama.ProducerMessage{Topic: loans, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value)}
	for i := 0; i < len(headers); i += 2 {
		record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(headers[i]), Value: []byte(headers[i+1])})
	}
	_, _, err = producer.SendMessage(record)
	require.NoError(r.t, err)
}

func TestAHandlerGetsTheEventThatWasPublished(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		events := []millrace.Event{
			{ID: "1", Topic: loans, Key: "a", Type: "Opened", Payload: []byte("x"), Headers: map[string]string{"h": "v", "type": "own"}, Position: 1},
			{ID: "2", Topic: loans, Key: "a", Type: "Emptied", Payload: []byte{}, Headers: map[string]string{}, Position: 2},
			{ID: "3", Topic: loans, Key: "a", Type: "Deleted", Headers: map[string]string{}, Position: 3},
		}
		r.publish(events...)
		delivered := make(chan millrace.Event, len(events))
		r.handle(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
			delivered <- e
			return nil
		})
		r.start()
		for _, want := range events {
			require.Equal(t, want, receive(t, delivered))
		}
	})
}

func TestAHandlersWritesAndEventsCommitOnceThroughFailuresAndPanics(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.kafka.CreateTopic("next", 1, nil))
		var calls atomic.Int32
		r.handle(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := errors.Join(apply(ctx, tx, e), tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T"})); err != nil {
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
		first := event("a", "1")
		first.ID = "same"
		r.publish(first, first, event("a", "2"))
		r.start()
		r.awaitCount(2, "millrace_inbox")
		require.Equal(t, []string{"1", "2"}, r.effects("a"))
		require.Equal(t, 2, r.count("millrace_outbox WHERE topic = 'next'"))
		require.EqualValues(t, 4, calls.Load())
	})
}

func TestAStrangersRecordsAreToldApartByWhatTheyHave(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.produce("a", "no id")
		r.produce("a", "no id")
		r.produce("a", "x1", "ce_source", "x", "ce_id", "1")
		r.produce("a", "repeat", "ce_source", "x", "ce_id", "1")
		r.produce("a", "y1", "ce_source", "y", "ce_id", "1")
		r.produce("a", "last")
		r.handle(apply)
		r.start()
		r.awaitCount(1, "effects WHERE value = 'last'")
		require.Equal(t, []string{"no id", "no id", "x1", "y1", "last"}, r.effects("a"))
	})
}

func TestEachConsumerNameGetsEveryEvent(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, errors.Join(r.Handle("one", loans, apply), r.Handle("two", loans, apply)))
		require.ErrorContains(t, r.Handle("one", loans, apply), "already handles")
		r.publish(event("a", "1"))
		r.start()
		r.awaitCount(2, "effects")
		require.ErrorContains(t, r.Handle("late", loans, apply), "before Run")
	})
}

func TestUnderInboxReturnedMessagesAreAnErrorThatPointsToTxFrom(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		handler := r.Inbox("ledger", loans)(func(msg *message.Message) ([]*message.Message, error) {
			tx, _ := millrace.TxFrom(msg.Context())
			return []*message.Message{msg.Copy()}, apply(msg.Context(), tx, event("a", "1"))
		})
		returned, err := handler(message.NewMessage("m", nil))
		require.NoError(t, err)
		require.Empty(t, returned)
		require.Zero(t, r.count("effects"))
		require.Contains(t, r.column("SELECT last_error FROM millrace_parked")[0], "TxFrom")
	})
}

func TestEventsFlowOnceAndInOrderThroughApacheKafka(t *testing.T) {
	t.Parallel()
	brokers := kafkatest.Apache(t)
	dbtest.Each(t, func(t *testing.T, url string) {
		r := newRig(t, url, func(cfg *millrace.Config) { cfg.Kafka.Brokers = brokers })
		topic := kafkatest.Topic(t, brokers, 3)
		require.NoError(t, r.Handle("ledger", topic, apply))
		r.start()
		_, want := series("", 10)
		for _, value := range want {
			for key := range 5 {
				e := millrace.Event{ID: fmt.Sprint(key, "-", value), Topic: topic, Key: fmt.Sprint(key), Type: "T", Payload: []byte(value)}
				r.publish(e, e)
			}
		}
		r.awaitCount(50, "millrace_inbox")
		for key := range 5 {
			require.Equal(t, want, r.effects(fmt.Sprint(key)))
		}
	})
}

func TestAPartitionsBacklogDoesNotHoldUpTheOthers(t *testing.T) {
	r := onPostgres(t)
	backlog := slices.Repeat([]millrace.Event{event("busy", strings.Repeat("x", 400))}, 3000) // more than is read ahead
	r.publish(backlog...)
	stop := r.start()
	r.drained()
	stop()

	r = r.replica()
	var handled atomic.Int64
	passed := make(chan int64, 8)
	r.handle(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
		if e.Key != "busy" {
			passed <- handled.Load()
			return nil
		}
		handled.Add(1)
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	r.start()
	r.await("the backlog to begin", func() bool { return handled.Load() > 0 })
	for key := range cap(passed) {
		r.publish(event(fmt.Sprint(key), "x"))
	}
	require.Less(t, receive(t, passed), int64(len(backlog)/4), "the other partitions waited for the busy one")
}
