package forward_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestARecordHasTheDocumentedShape(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(
			millrace.Event{ID: "e-1", Topic: rig.Loans, Key: "a", Type: "Opened", Payload: []byte{0, 0xff},
				Headers: map[string]string{"content-type": "x/y", "ce_type": "Forged", "näme": "välue"}},
			millrace.Event{Topic: rig.Loans, Key: "a", Type: "Emptied", Payload: []byte{}},
			millrace.Event{Topic: rig.Loans, Key: "a", Type: "Deleted"},
		)
		r.Start()
		records := r.Drained()
		require.Len(t, records, 3)
		sent, err := time.Parse(time.RFC3339Nano, records[0].Headers["ce_time"])
		require.NoError(t, err)
		require.WithinDuration(t, time.Now(), sent, time.Hour)
		require.EqualValues(t, 1, stampOf(t, records[0]).Position)
		delete(records[0].Headers, "ce_time")
		delete(records[0].Headers, "millrace_order")
		require.Equal(t, map[string]string{
			"_watermill_message_uuid": "e-1", "ce_specversion": "1.0", "ce_id": "e-1", "ce_type": "Opened",
			"ce_source": "lending", "ce_millraceposition": "1", "content-type": "x/y", "näme": "välue",
		}, records[0].Headers)
		require.Equal(t, [][]byte{{0, 0xff}, {}, nil}, [][]byte{records[0].Value, records[1].Value, records[2].Value})
	})
}

func TestKeysArePlacedAsJavaPlacesThemAndKeylessEventsSpread(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		// Murmur2 hashes from Apache Kafka's own UtilsTest.
		hashes := map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107, "a-little-bit-long-string": -985981536}
		keyless, _ := rig.Series("", 80)
		r.Publish(keyless...)
		for key := range hashes {
			r.Publish(rig.Event(key, ""))
		}
		r.Start()
		spread := map[int32]bool{}
		for _, record := range r.Drained() {
			if record.Key == nil {
				spread[record.Partition] = true
				require.NotContains(t, record.Headers, "ce_millraceposition")
				require.NotContains(t, record.Headers, "millrace_order")
			} else {
				require.Equal(t, (hashes[string(record.Key)]&0x7fffffff)%4, record.Partition, string(record.Key))
			}
		}
		require.Len(t, spread, 4)
	})
}

func TestForwardersShareABacklogInOrderWithNoRepeat(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		want := map[string][]string{}
		var all []millrace.Event
		for i, length := range append(slices.Repeat([]int{2}, 600), 300) {
			events, values := rig.Series(fmt.Sprint("k", i), length)
			all, want[events[0].Key] = append(all, events...), values
		}
		r.Publish(all...)
		for range 3 {
			r.Replica().Start()
		}
		require.Equal(t, want, rig.ValuesByKey(r.Drained()))
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = time.Minute })
}

func TestACommitInAnyProcessWakesTheForwarder(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		r.Start()
		for _, producer := range []*rig.Rig{r, r.Replica()} {
			for range 5 {
				producer.Publish(rig.Event("a", "1"))
				r.AwaitCount(0, rig.PendingRows)
			}
		}
	}, func(cfg *millrace.Config) { cfg.Forwarder.Poll = time.Hour })
}

func TestABrokerThatIsDownOrSilentCostsNoAttempt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		events, want := rig.Series("a", 4)
		r.Kafka.Stop()
		r.Start()
		r.Publish(events[:2]...)
		r.AwaitLog("cannot reach the broker")
		require.Zero(t, r.Count("millrace_outbox WHERE attempts > 0"))
		require.NoError(t, r.Kafka.Resume())
		r.Drained()

		r.Kafka.Silence(true)
		r.Publish(events[2:]...)
		r.Await("a held reply", func() bool { return r.Kafka.Faults().Silenced > 0 })
		r.AwaitCount(0, "millrace_outbox WHERE locked_until IS NOT NULL") // the send is bounded
		require.Zero(t, r.Count("millrace_outbox WHERE attempts > 0 AND position > 2"))
		r.Kafka.Silence(false)
		sent := rig.ValuesByKey(r.Drained())["a"]
		require.Equal(t, want, sent[:min(len(sent), len(want))])
		require.Subset(t, want[2:], sent[len(want):], "only the unanswered batch is repeated")
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = 4 * time.Second })
}

func TestARefusedEventBlocksItsOwnAggregateOnly(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("tight", 1, map[string]string{"max.message.bytes": "20000"}))
		tight := func(key, value string) millrace.Event {
			return millrace.Event{Topic: "tight", Key: key, Type: "T", Payload: []byte(value)}
		}
		events := []millrace.Event{
			tight("big", "before"), tight("big", strings.Repeat("x", 30000)), tight("big", "behind"),
			{Topic: "missing", Key: "lost", Type: "T"},
		}
		for i := range 150 {
			events = append(events, tight(fmt.Sprint("small", i), "1"), tight(fmt.Sprint("small", i), "2"))
		}
		r.Publish(events...)
		r.Start()
		r.AwaitCount(3, rig.PendingRows)
		r.AwaitCount(2, "millrace_outbox WHERE attempts >= 3")
		blamed := r.Column("SELECT last_error FROM millrace_outbox WHERE attempts > 0 ORDER BY aggregate_key")
		require.Len(t, blamed, 2, "no neighbour is blamed")
		require.Contains(t, blamed[0], "too large")
		require.Contains(t, blamed[1], `unknown topic "missing"`)
		sent := rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), "tight"))
		require.Equal(t, []string{"before"}, sent["big"])
		require.Len(t, slices.Collect(maps.Keys(sent)), 151)
		require.Less(t, strings.Count(r.Logs.String(), "\n"), 6, "the log stays quiet")

		require.NoError(t, r.Kafka.CreateTopic("missing", 1, nil))
		r.AwaitCount(2, rig.PendingRows)
	})
}

func TestTopicsAreCreatedOnRequestAndZeroRetentionKeepsNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(millrace.Event{Topic: "fresh", Type: "T"})
		r.Start()
		r.AwaitCount(0, "millrace_outbox")
		require.Len(t, kafkatest.Records(t, r.Kafka.Addrs(), "fresh"), 1)
	}, func(cfg *millrace.Config) {
		cfg.Kafka.CreateTopics, cfg.Forwarder.Retention = millrace.TopicLayout{Partitions: 2, Replicas: 1}, 0
	})
}

func TestADeadForwardersLeaseHoldsUntilItExpires(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(rig.Event("held", "1"), rig.Event("held", "2"), rig.Event("free", "1"))
		const setLease = "UPDATE millrace_outbox SET locked_by = 7, locked_until = $1 WHERE aggregate_key = 'held' AND position = 1"
		r.Exec(setLease, "2999-01-01T00:00:00.000Z")
		r.Start()
		r.AwaitCount(2, rig.PendingRows)
		r.Publish(rig.Event("free", "2"))
		r.AwaitCount(2, rig.PendingRows)
		require.NotContains(t, rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), rig.Loans)), "held")
		r.Exec(setLease, "2001-01-01T00:00:00.000Z")
		require.Equal(t, []string{"1", "2"}, rig.ValuesByKey(r.Drained())["held"])
	})
}

func TestEventsFlowInOrderPastManyBlockedAggregates(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
			INSERT INTO millrace_outbox (topic, type) SELECT 'missing', 'T' FROM n`)
		r.Exec("UPDATE millrace_outbox SET attempts = 9, next_attempt_at = '2999-01-01T00:00:00.000Z'")
		r.Start()
		events, want := rig.Series("a", 700)
		for batch := range slices.Chunk(events[:100], 5) {
			r.Publish(batch...)
			r.AwaitCount(0, rig.PendingRows+" AND topic = 'loans'")
		}
		r.Publish(events[100:]...)
		r.AwaitCount(0, rig.PendingRows+" AND topic = 'loans'")
		require.Equal(t, map[string][]string{"a": want}, rig.ValuesByKey(kafkatest.Records(t, r.Kafka.Addrs(), rig.Loans)))
	})
}
