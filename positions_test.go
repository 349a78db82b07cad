package millrace_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

func TestADeletedTopicIsMadeAgainAndBothEndsResume(t *testing.T) {
	onEveryBroker(t, func(t *testing.T, r logRig) {
		events, values := series("a", 80)
		for i := range events {
			events[i].Topic = r.topic
		}
		r.consume()
		r.publish(events[:20]...)
		r.awaitEffect(20)
		r.awaitCount(0, pendingRows)

		kafkatest.DeleteTopic(t, r.brokers, r.topic)
		r.publish(events[20:]...)

		r.awaitEffect(80)
		require.Equal(t, values, r.effects("a"))
		require.Contains(t, r.warnings(), "topic_replaced")
	}, func(cfg *millrace.Config) { cfg.Kafka.CreateTopics.Partitions, cfg.Kafka.CreateTopics.Replicas = 1, 1 })
}

func TestATopicMadeAgainUnderAConsumerIsReadInOrderFromItsStart(t *testing.T) {
	onEveryBroker(t, func(t *testing.T, r logRig) {
		r.write(1, 10)
		r.consume()
		r.await("the group's offset", func() bool { return r.offset() == 10 })

		r.remakeTopic()
		r.write(11, 50)

		r.awaitEffect(50)
		require.Equal(t, numbers(1, 50), r.effects("a"))
		require.Equal(t, map[string]int{"topic_replaced": 0}, r.warnings())
		require.Equal(t, 10, r.count("millrace_inbox i, millrace_positions p WHERE i.received_at <= p.replaced_at"))
	})
}

func TestWhatADeletedTopicHeldUnreadIsCounted(t *testing.T) {
	r := onPostgres(t)
	r.handle(func(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error {
		<-ctx.Done()
		return ctx.Err()
	}, millrace.HandlerTimeout(patience))
	r.start()
	r.awaitCount(4, "millrace_positions")
	events, _ := series("a", 7)
	r.publish(events...)
	r.awaitCount(1, "millrace_positions WHERE log_end = 7")

	kafkatest.DeleteTopic(t, r.cfg.Kafka.Brokers, loans)
	require.NoError(t, r.kafka.CreateTopic(loans, 4, nil))

	r.awaitWarning("records_dropped", true)
	require.Equal(t, map[string]int{"records_dropped": 7, "topic_replaced": 0}, r.warnings())
}

func TestAStaleOffsetDoesNotSkipRecordsOfANewTopic(t *testing.T) {
	onEveryBroker(t, func(t *testing.T, r logRig) {
		r.write(1, 10)
		r.consumeThrough(10)
		r.remakeTopic()
		kafkatest.SetOffset(t, r.brokers, r.group, r.topic, 0, 10) // a commit that was due
		r.write(11, 13)
		_, stop := r.consume()
		r.awaitEffect(13)
		stop()
		r.write(14, 22)

		r.consumeThrough(22)

		require.Equal(t, numbers(1, 22), r.effects("a"))
		require.Equal(t, map[string]int{"topic_replaced": 0}, r.warnings())
	})
}

func TestRecordsDroppedUnreadAreCountedOnce(t *testing.T) {
	for name, expired := range map[string]bool{"offsets kept": false, "offsets expired": true} {
		t.Run(name, func(t *testing.T) {
			onEveryBroker(t, func(t *testing.T, r logRig) {
				r.write(1, 10)
				r.consumeThrough(10)
				r.write(11, 70)
				kafkatest.DeleteRecords(t, r.brokers, r.topic, 0, 60)
				if expired {
					kafkatest.DeleteGroup(t, r.brokers, r.group)
				}

				finder := r.consumeThrough(70)
				r.write(71, 71)
				r.consumeThrough(71)

				require.Equal(t, slices.Concat(numbers(1, 10), numbers(61, 71)), r.effects("a"))
				require.Equal(t, map[string]int{"records_dropped": 50}, r.warnings())
				require.Regexp(t, `Kafka dropped records unread.* records=50`, r.logs.String())
				require.Regexp(t, `millrace_inbox_dropped_total\{consumer="ledger".*\} 50\n`, finder.adminPage("/metrics"))
			})
		})
	}
}

func TestRecordsDroppedAheadOfARunningConsumerAreCounted(t *testing.T) {
	onEveryBroker(t, func(t *testing.T, r logRig) {
		const total = 400 // of 50 kB: more than is read ahead
		producer, records := r.producer(""), r.records(1, total)
		defer producer.Close()
		for _, record := range records {
			record.Headers = append(record.Headers, record.Headers[0])
			record.Headers[1].Key, record.Headers[1].Value = []byte("padding"), make([]byte, 50_000)
			_, _, err := producer.SendMessage(record)
			require.NoError(t, err)
		}
		drop := sync.OnceFunc(func() { kafkatest.DeleteRecords(t, r.brokers, r.topic, 0, total-1) })
		require.NoError(t, r.Handle("ledger", r.topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			drop()
			return apply(ctx, tx, e)
		}))
		r.start()

		r.awaitEffect(total)

		require.Less(t, r.count("effects"), total)
		require.Equal(t, map[string]int{"records_dropped": total - r.count("effects")}, r.warnings())
	})
}

func TestDeletingHandledRecordsAndTransactionMarkersIsNoLoss(t *testing.T) {
	onEveryBroker(t, func(t *testing.T, r logRig) {
		producer := r.producer(r.topic)
		defer producer.Close()
		for i, finish := range []func() error{producer.CommitTxn, producer.AbortTxn} {
			require.NoError(t, producer.BeginTxn())
			require.NoError(t, producer.SendMessages(r.records(3*i+1, 3*i+3)))
			require.NoError(t, finish())
		}
		r.await("both markers", func() bool { return r.end() == 8 })
		r.consumeThrough(3)
		kafkatest.DeleteRecords(t, r.brokers, r.topic, 0, 8)
		r.write(7, 7)

		r.consumeThrough(7)

		require.Equal(t, []string{"1", "2", "3", "7"}, r.effects("a"))
		require.Empty(t, r.warnings())
	})
}

func TestChangedOffsetsLoseAndRepeatNothing(t *testing.T) {
	for name, c := range map[string]struct {
		offset  int64
		logged  bool
		repeats string
	}{
		"moved forward": {offset: 18, logged: true},
		"out of range":  {offset: 1000, logged: true},
		"rewound":       {offset: 4, repeats: "6"},
		"expired":       {offset: -1},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryBroker(t, func(t *testing.T, r logRig) {
				r.write(1, 10)
				r.consumeThrough(10)
				r.write(11, 20)
				if c.offset < 0 {
					kafkatest.DeleteGroup(t, r.brokers, r.group)
				} else {
					kafkatest.SetOffset(t, r.brokers, r.group, r.topic, 0, c.offset)
				}

				metrics := r.consumeThrough(20).adminPage("/metrics")

				require.Equal(t, numbers(1, 20), r.effects("a"))
				require.Empty(t, r.warnings())
				if c.logged {
					require.Contains(t, r.logs.String(), "ahead of the saved position; going back")
				}
				if c.repeats == "" {
					require.NotContains(t, metrics, `outcome="duplicate"`)
				} else {
					require.Regexp(t, `outcome="duplicate".*\} `+c.repeats+"\n", metrics)
				}
			})
		})
	}
}

func TestAConsumerWhosePositionWasTakenOverLeavesItAloneAndStartsAfresh(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.handle(apply)
		r.start()
		r.awaitCount(4, "millrace_positions")
		r.exec("UPDATE millrace_positions SET epoch = 100")

		r.publish(event("a", "1"))

		r.awaitLog("taken over the partition's position")
		r.awaitCount(1, "millrace_positions WHERE epoch > 100 AND next_offset = 1")
		require.Equal(t, []string{"1"}, r.effects("a"))
		require.Contains(t, r.adminPage("/metrics"), `outcome="duplicate"`)
	})
}

func TestAnIdlePositionIsKeptYoung(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		const old = "'2020-01-01T00:00:00.000Z'"
		r.handle(apply)
		r.start()
		r.awaitCount(4, "millrace_positions")
		r.exec("UPDATE millrace_positions SET saved_at = " + old)
		r.awaitCount(4, "millrace_positions WHERE saved_at > "+old)
	}, func(cfg *millrace.Config) { cfg.Forwarder.Retention, cfg.Inbox.Retention = time.Second, 8*time.Second })
}
