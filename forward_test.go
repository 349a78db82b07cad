package millrace_test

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
)

func TestARecordHasTheDocumentedShape(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.publish(
			millrace.Event{ID: "e-1", Topic: loans, Key: "a", Type: "Opened", Payload: []byte{0, 0xff},
				Headers: map[string]string{"content-type": "x/y", "ce_type": "Forged", "näme": "välue"}},
			millrace.Event{Topic: loans, Key: "a", Type: "Emptied", Payload: []byte{}},
			millrace.Event{Topic: loans, Key: "a", Type: "Deleted"},
		)
		r.start()
		records := r.drained()
		require.Len(t, records, 3)
		sent, err := time.Parse(time.RFC3339Nano, records[0].Headers["ce_time"])
		require.NoError(t, err)
		require.WithinDuration(t, time.Now(), sent, time.Hour)
		delete(records[0].Headers, "ce_time")
		require.Equal(t, map[string]string{
			"_watermill_message_uuid": "e-1", "ce_specversion": "1.0", "ce_id": "e-1", "ce_type": "Opened",
			"ce_source": "lending", "ce_millraceposition": "1", "content-type": "x/y", "näme": "välue",
		}, records[0].Headers)
		require.Equal(t, [][]byte{{0, 0xff}, {}, nil}, [][]byte{records[0].Value, records[1].Value, records[2].Value})
	})
}

func TestKeysArePlacedAsJavaPlacesThemAndKeylessEventsSpread(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		// Murmur2 hashes from Apache Kafka's own UtilsTest.
		hashes := map[string]int32{"21": -973932308, "foobar": -790332482, "abc": 479470107, "a-little-bit-long-string": -985981536}
		keyless, _ := series("", 80)
		r.publish(keyless...)
		for key := range hashes {
			r.publish(event(key, ""))
		}
		r.start()
		spread := map[int32]bool{}
		for _, record := range r.drained() {
			if record.Key == nil {
				spread[record.Partition] = true
				require.NotContains(t, record.Headers, "ce_millraceposition")
			} else {
				require.Equal(t, (hashes[string(record.Key)]&0x7fffffff)%4, record.Partition, string(record.Key))
			}
		}
		require.Len(t, spread, 4)
	})
}

func TestForwardersShareABacklogInOrderWithNoRepeat(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		want := map[string][]string{}
		var all []millrace.Event
		for i, length := range append(slices.Repeat([]int{2}, 600), 300) {
			events, values := series(fmt.Sprint("k", i), length)
			all, want[events[0].Key] = append(all, events...), values
		}
		r.publish(all...)
		for range 3 {
			r.replica().start()
		}
		require.Equal(t, want, valuesByKey(r.drained()))
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = time.Minute })
}

func TestACommitInAnyProcessWakesTheForwarder(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.start()
		for _, producer := range []*rig{r, r.replica()} {
			for range 5 {
				producer.publish(event("a", "1"))
				r.awaitCount(0, pendingRows)
			}
		}
	}, func(cfg *millrace.Config) { cfg.Forwarder.Poll = time.Hour })
}

func TestABrokerThatIsDownOrSilentCostsNoAttempt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		events, want := series("a", 4)
		r.kafka.Stop()
		r.start()
		r.publish(events[:2]...)
		r.awaitLog("cannot reach the broker")
		require.Zero(t, r.count("millrace_outbox WHERE attempts > 0"))
		require.NoError(t, r.kafka.Resume())
		r.drained()

		r.kafka.Silence(true)
		r.publish(events[2:]...)
		r.await("a held reply", func() bool { return r.kafka.Faults().Silenced > 0 })
		r.awaitCount(0, "millrace_outbox WHERE locked_until IS NOT NULL") // the send is bounded
		require.Zero(t, r.count("millrace_outbox WHERE attempts > 0 AND position > 2"))
		r.kafka.Silence(false)
		require.Equal(t, want, slices.Compact(valuesByKey(r.drained())["a"]))
	}, func(cfg *millrace.Config) { cfg.Forwarder.Lease = 4 * time.Second })
}

func TestARefusedEventBlocksItsOwnAggregateOnly(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.kafka.CreateTopic("tight", 1, map[string]string{"max.message.bytes": "20000"}))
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
		r.publish(events...)
		r.start()
		r.awaitCount(3, pendingRows)
		r.awaitCount(2, "millrace_outbox WHERE attempts >= 3")
		blamed := r.column("SELECT last_error FROM millrace_outbox WHERE attempts > 0 ORDER BY aggregate_key")
		require.Len(t, blamed, 2, "no neighbour is blamed")
		require.Contains(t, blamed[0], "too large")
		require.Contains(t, blamed[1], `unknown topic "missing"`)
		sent := valuesByKey(kafkatest.Records(t, r.kafka.Addrs(), "tight"))
		require.Equal(t, []string{"before"}, sent["big"])
		require.Len(t, slices.Collect(maps.Keys(sent)), 151)
		require.Less(t, strings.Count(r.logs.String(), "\n"), 6, "the log stays quiet")

		require.NoError(t, r.kafka.CreateTopic("missing", 1, nil))
		r.awaitCount(2, pendingRows)
	})
}

func TestTopicsAreCreatedOnRequestAndZeroRetentionKeepsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.publish(millrace.Event{Topic: "fresh", Type: "T"})
		r.start()
		r.awaitCount(0, "millrace_outbox")
		require.Len(t, kafkatest.Records(t, r.kafka.Addrs(), "fresh"), 1)
	}, func(cfg *millrace.Config) {
		cfg.Kafka.CreateTopics, cfg.Forwarder.Retention = millrace.TopicLayout{Partitions: 2, Replicas: 1}, 0
	})
}

func TestADeadForwardersLeaseHoldsUntilItExpires(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.publish(event("held", "1"), event("held", "2"), event("free", "1"))
		const setLease = "UPDATE millrace_outbox SET locked_by = 7, locked_until = $1 WHERE aggregate_key = 'held' AND position = 1"
		r.exec(setLease, "2999-01-01T00:00:00.000Z")
		r.start()
		r.awaitCount(2, pendingRows)
		r.publish(event("free", "2"))
		r.awaitCount(2, pendingRows)
		require.NotContains(t, valuesByKey(kafkatest.Records(t, r.kafka.Addrs(), loans)), "held")
		r.exec(setLease, "2001-01-01T00:00:00.000Z")
		require.Equal(t, []string{"1", "2"}, valuesByKey(r.drained())["held"])
	})
}

func TestEventsFlowInOrderPastManyBlockedAggregates(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
			INSERT INTO millrace_outbox (topic, type) SELECT 'missing', 'T' FROM n`)
		r.exec("UPDATE millrace_outbox SET attempts = 9, next_attempt_at = '2999-01-01T00:00:00.000Z'")
		r.start()
		events, want := series("a", 700)
		for batch := range slices.Chunk(events[:100], 5) {
			r.publish(batch...)
			r.awaitCount(0, pendingRows+" AND topic = 'loans'")
		}
		r.publish(events[100:]...)
		r.awaitCount(0, pendingRows+" AND topic = 'loans'")
		require.Equal(t, map[string][]string{"a": want}, valuesByKey(kafkatest.Records(t, r.kafka.Addrs(), loans)))
	})
}
