package inbox_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestADeletedTopicIsMadeAgainAndBothEndsResume(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		events, values := rig.Series("a", 80)
		for i := range events {
			events[i].Topic = r.Topic
		}
		r.Consume()
		r.Publish(events[:20]...)
		r.AwaitEffect(20)
		r.AwaitCount(0, rig.PendingRows)

		kafkatest.DeleteTopic(t, r.Brokers, r.Topic)
		r.Publish(events[20:]...)

		r.AwaitEffect(80)
		require.Equal(t, values, r.Effects("a"))
		require.Contains(t, r.Warnings(), "topic_replaced")
	}, func(cfg *millrace.Config) { cfg.Kafka.CreateTopics.Partitions, cfg.Kafka.CreateTopics.Replicas = 1, 1 })
}

func TestATopicMadeAgainUnderAConsumerIsReadInOrderFromItsStart(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		r.Write(1, 10)
		r.Consume()
		r.Await("the group's offset", func() bool { return r.Offset() == 10 })

		r.RemakeTopic()
		r.Write(11, 50)

		r.AwaitEffect(50)
		require.Equal(t, rig.Numbers(1, 50), r.Effects("a"))
		require.Equal(t, map[string]int{"topic_replaced": 0}, r.Warnings())
		require.Equal(t, 10, r.Count("millrace_inbox i, millrace_positions p WHERE i.received_at <= p.replaced_at"))
	})
}

func TestWhatADeletedTopicHeldUnreadIsCounted(t *testing.T) {
	r := rig.OnPostgres(t)
	r.HandleLoans(func(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error {
		<-ctx.Done()
		return ctx.Err()
	}, millrace.HandlerTimeout(rig.Patience))
	r.Start()
	r.AwaitCount(4, "millrace_positions")
	events, _ := rig.Series("a", 7)
	r.Publish(events...)
	r.AwaitCount(1, "millrace_positions WHERE log_end = 7")

	kafkatest.DeleteTopic(t, r.Config.Kafka.Brokers, rig.Loans)
	require.NoError(t, r.Kafka.CreateTopic(rig.Loans, 4, nil))

	r.AwaitWarning("records_dropped", true)
	require.Equal(t, map[string]int{"records_dropped": 7, "topic_replaced": 0}, r.Warnings())
}

func TestAStaleOffsetDoesNotSkipRecordsOfANewTopic(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		r.Write(1, 10)
		r.ConsumeThrough(10)
		r.RemakeTopic()
		kafkatest.SetOffset(t, r.Brokers, r.Group, r.Topic, 0, 10) // a commit that was due
		r.Write(11, 13)
		_, stop := r.Consume()
		r.AwaitEffect(13)
		stop()
		r.Write(14, 22)

		r.ConsumeThrough(22)

		require.Equal(t, rig.Numbers(1, 22), r.Effects("a"))
		require.Equal(t, map[string]int{"topic_replaced": 0}, r.Warnings())
	})
}

func TestRecordsDroppedUnreadAreCountedOnce(t *testing.T) {
	for name, expired := range map[string]bool{"offsets kept": false, "offsets expired": true} {
		t.Run(name, func(t *testing.T) {
			rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
				r.Write(1, 10)
				r.ConsumeThrough(10)
				r.Write(11, 70)
				kafkatest.DeleteRecords(t, r.Brokers, r.Topic, 0, 60)
				if expired {
					kafkatest.DeleteGroup(t, r.Brokers, r.Group)
				}

				finder := r.ConsumeThrough(70)
				r.Write(71, 71)
				r.ConsumeThrough(71)

				require.Equal(t, slices.Concat(rig.Numbers(1, 10), rig.Numbers(61, 71)), r.Effects("a"))
				require.Equal(t, map[string]int{"records_dropped": 50}, r.Warnings())
				require.Regexp(t, `Kafka dropped records unread.* records=50`, r.Logs.String())
				require.Regexp(t, `millrace_inbox_dropped_total\{consumer="ledger".*\} 50\n`, finder.AdminPage("/metrics"))
			})
		})
	}
}

func TestRecordsDroppedAheadOfARunningConsumerAreCounted(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		const total = 400 // of 50 kB: more than is read ahead
		producer, records := r.Producer(""), r.Records(1, total)
		defer producer.Close()
		for _, record := range records {
			record.Headers = append(record.Headers, record.Headers[0])
			record.Headers[1].Key, record.Headers[1].Value = []byte("padding"), make([]byte, 50_000)
			_, _, err := producer.SendMessage(record)
			require.NoError(t, err)
		}
		drop := sync.OnceFunc(func() { kafkatest.DeleteRecords(t, r.Brokers, r.Topic, 0, total-1) })
		require.NoError(t, r.Handle("ledger", r.Topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			drop()
			return rig.Apply(ctx, tx, e)
		}))
		r.Start()

		r.AwaitEffect(total)

		require.Less(t, r.Count("effects"), total)
		require.Equal(t, map[string]int{"records_dropped": total - r.Count("effects")}, r.Warnings())
	})
}

func TestDeletingHandledRecordsAndTransactionMarkersIsNoLoss(t *testing.T) {
	rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
		producer := r.Producer(r.Topic)
		defer producer.Close()
		for i, finish := range []func() error{producer.CommitTxn, producer.AbortTxn} {
			require.NoError(t, producer.BeginTxn())
			require.NoError(t, producer.SendMessages(r.Records(3*i+1, 3*i+3)))
			require.NoError(t, finish())
		}
		r.Await("both markers", func() bool { return r.End() == 8 })
		r.ConsumeThrough(3)
		kafkatest.DeleteRecords(t, r.Brokers, r.Topic, 0, 8)
		r.Write(7, 7)

		r.ConsumeThrough(7)

		require.Equal(t, []string{"1", "2", "3", "7"}, r.Effects("a"))
		require.Empty(t, r.Warnings())
	})
}

func TestChangedOffsetsLoseAndRepeatNothing(t *testing.T) {
	for name, offset := range map[string]int64{"out of range": 1000, "rewound": 4, "expired": -1} {
		t.Run(name, func(t *testing.T) {
			rig.OnEveryBroker(t, func(t *testing.T, r rig.LogRig) {
				r.Write(1, 10)
				r.ConsumeThrough(10)
				r.Write(11, 20)
				if offset < 0 {
					kafkatest.DeleteGroup(t, r.Brokers, r.Group)
				} else {
					kafkatest.SetOffset(t, r.Brokers, r.Group, r.Topic, 0, offset)
				}

				metrics := r.ConsumeThrough(20).AdminPage("/metrics")

				require.Equal(t, rig.Numbers(1, 20), r.Effects("a"))
				require.Empty(t, r.Warnings())
				require.NotContains(t, metrics, `outcome="duplicate"`)
				if offset > 20 {
					require.Contains(t, r.Logs.String(), "ahead of the saved position; going back")
				}
			})
		})
	}
}

func TestAConsumerWhosePositionWasTakenOverLeavesItAloneAndStartsAfresh(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			return errors.Join(rig.Apply(ctx, tx, e), rig.ExecIn(ctx, tx, "UPDATE millrace_positions SET epoch = 100"))
		})
		r.Start()
		r.AwaitCount(4, "millrace_positions")

		r.Publish(rig.Event("a", "1"))

		r.AwaitLog("taken over the partition's position")
		r.AwaitCount(1, "millrace_positions WHERE epoch > 100 AND next_offset = 1")
		require.Equal(t, []string{"1"}, r.Effects("a"))
		require.Contains(t, r.AdminPage("/metrics"), `outcome="duplicate"`)
	})
}

func TestAStopLetsASaveFinishAndBlamesNoOtherConsumer(t *testing.T) {
	r := rig.OnOneLog(rig.OnPostgres(t))
	// The save is slow, and a cancel comes too late for it. A sequence shows at once that it has begun.
	r.Exec(`CREATE SEQUENCE saves;
		CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM nextval('saves'), pg_sleep(0.3); RETURN NEW;
		EXCEPTION WHEN query_canceled THEN RETURN NEW; END $$;
		CREATE TRIGGER linger BEFORE UPDATE ON millrace_positions FOR EACH ROW
			WHEN (OLD.next_offset = 0 AND NEW.next_offset = 1) EXECUTE FUNCTION linger()`)
	r.Write(1, 1)
	_, stop := r.Consume()
	r.AwaitCount(1, "saves WHERE is_called")

	stop()

	require.NotContains(t, r.Logs.String(), "taken over")
	require.EqualValues(t, 1, r.Offset())
}
