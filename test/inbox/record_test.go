package inbox_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestParkedAndQueuedEventsKeepTheirRecordsPlaces(t *testing.T) {
	inModes(t, []mode{oneAtATime}, func(_ *testing.T, l *lane, m mode) {
		l.write("a-1", "a-2")
		l.consume(m, func(context.Context, *millrace.Tx, millrace.Event) error {
			return millrace.Permanent(rig.ErrBroken)
		})
		placed := "millrace_parked WHERE record_partition = 0 AND record_time IS NOT NULL"
		l.AwaitCount(1, placed+" AND record_offset = 0 AND event_id = 'a-1'")
		l.AwaitCount(1, placed+" AND record_offset = 1 AND event_id = 'a-2'")
	}, rig.RetriedByHand)
}

// sendTwins writes two events that differ only in their sources, and returns what describeRecord should say of them.
func (l *lane) sendTwins() (described []string) {
	var records []*sarama.ProducerMessage
	end := l.End()
	for i, source := range []string{"bank", "shop"} {
		record := l.foreign("ce_id", "1", "ce_source", source)
		record.Timestamp = time.Now().Add(time.Duration(i-60) * time.Second).Truncate(time.Millisecond).UTC()
		records = append(records, record)
		described = append(described, fmt.Sprint(millrace.Record{Offset: end + int64(i), Time: record.Timestamp, Source: source}, true))
	}
	l.send(records...)
	return described
}

func describeRecord(ctx context.Context, e millrace.Event) string {
	record, found := millrace.RecordOf(ctx, e)
	return fmt.Sprint(record, found)
}

func applyRecord(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	return rig.Apply(ctx, tx, rig.Event("a", describeRecord(ctx, e)))
}

// parkAll leaves all that the topic holds parked.
func (l *lane) parkAll() {
	stop := l.consume(oneAtATime, func(context.Context, *millrace.Tx, millrace.Event) error { return millrace.Permanent(rig.ErrBroken) })
	l.awaitEnd()
	stop()
	clear(l.shared)
}

func TestRecordOfTellsApartEventsWithOneId(t *testing.T) {
	inModes(t, []mode{oneAtATime, batched, batchModes[2]}, func(t *testing.T, l *lane, m mode) {
		l.open("a")
		want := l.sendTwins()
		l.consume(m, applyRecord)
		l.awaitEnd()
		require.Equal(t, want, l.Effects("a"))
	})
}

func TestAParkedEventKeepsItsRecord(t *testing.T) {
	inModes(t, []mode{oneAtATime, batchModes[2]}, func(t *testing.T, l *lane, m mode) {
		want := l.sendTwins()
		l.parkAll()
		l.RetryParked()
		l.consume(m, applyRecord)
		l.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, want, l.Effects("a"))
		require.Equal(t, min(m.batch, 2), l.largestBatch())
	}, rig.RetriedByHand)
}

func TestMiddlewareKnowsTheRecordsOfLiveAndParkedEvents(t *testing.T) {
	inModes(t, []mode{oneAtATime}, func(t *testing.T, l *lane, m mode) {
		want, seen := l.sendTwins(), make(chan string, 10)
		l.consume(m, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if len(seen) == 1 {
				return millrace.Permanent(rig.ErrBroken)
			}
			return applyRecord(ctx, tx, e)
		}, millrace.HandlerMiddleware(func(next message.HandlerFunc) message.HandlerFunc {
			return func(msg *message.Message) ([]*message.Message, error) {
				seen <- describeRecord(msg.Context(), millrace.Event{ID: msg.UUID})
				return next(msg)
			}
		}))
		l.awaitEnd()
		l.RetryParked()
		l.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, want, l.Effects("a"))
		for _, record := range slices.Concat(want, want) { // live, and then parked
			require.Equal(t, record, rig.Receive(t, seen))
		}
	}, rig.RetriedByHand)
}

func TestAnExistingRouterGetsNamedHeadersAndRecords(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		l := newLane(r)
		l.Topic = kafkatest.Topic(t, l.Brokers, 5) // which puts the key "a" in partition 1
		l.send(l.foreign("id", "1", "__TypeId__", "Opened"), l.foreign("id", "1"), l.foreign("id", "2"))
		router, subscriber := r.NewRouter(), r.NewSubscriber("ledger", millrace.HandlerSource(stockSubscriber(r)), springHeaders)
		router.AddConsumerHandler("ledger", l.Topic, subscriber, func(msg *message.Message) error {
			tx, _ := millrace.TxFrom(msg.Context())
			record, found := millrace.RecordOf(msg.Context(), millrace.Event{ID: msg.UUID})
			return rig.Apply(msg.Context(), tx, rig.Event("a", fmt.Sprintf("%s %d %d %t", msg.Metadata["type"], record.Partition, record.Offset, found)))
		})
		r.StartRouter(router)
		r.AwaitAtLeast(2, "effects")
		require.Equal(t, []string{"Opened 1 0 true", " 1 2 true"}, r.Effects("a"))
	})
}

func TestRecordOfKnowsNoOtherEventAndNoPlaceThatWasNotKept(t *testing.T) {
	inModes(t, []mode{oneAtATime, batchModes[2]}, func(t *testing.T, l *lane, m mode) {
		unknown := fmt.Sprint(millrace.Record{}, false)
		l.send(l.foreign("ce_id", "1", "ce_source", "bank"))
		l.parkAll()
		l.Exec("UPDATE millrace_parked SET record_partition = NULL, record_offset = NULL, record_time = NULL") // as rows from schema 4 are
		l.RetryParked()
		l.consume(m, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			assert.Equal(t, unknown, describeRecord(t.Context(), e))
			assert.Equal(t, unknown, describeRecord(ctx, millrace.Event{ID: "2"}))
			assert.Equal(t, unknown, describeRecord(ctx, millrace.Event{ID: "1", Topic: "other"}))
			return applyRecord(ctx, tx, e)
		})
		l.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, []string{fmt.Sprint(millrace.Record{Source: "bank"}, false)}, l.Effects("a"))
	}, rig.RetriedByHand)
}

func TestAnEventFromAnotherTransportHasNoRecord(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		service := overChannels(r)
		service.HandleLoans(applyRecord)
		service.Publish(rig.Event("a", "1"))
		service.Start()
		r.AwaitCount(1, "effects")
		require.Equal(t, []string{fmt.Sprint(millrace.Record{Source: r.Config.Service}, false)}, r.Effects("a"))
	})
}
