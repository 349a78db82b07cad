package millrace_test

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/debeziumtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// onLogicalPostgres returns a rig on a server of its own, which has replication slots.
func onLogicalPostgres(t *testing.T, tunings ...tuning) *rig {
	t.Helper()
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{Settings: map[string]string{"wal_level": "logical"}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return newRig(t, server.URL(), tunings...)
}

// following returns a replica that leaves the sending to the reader of a slot.
func (r *rig) following(slot string) *rig {
	follower := *r
	follower.cfg.Forwarder.DebeziumSlot, follower.cfg.Forwarder.Retention = slot, 0
	return follower.replica()
}

// awaitSlotLooks returns once the follower has had a few more looks at the slot.
func (r *rig) awaitSlotLooks() {
	r.t.Helper()
	const lastLook = `SELECT query_start FROM pg_stat_activity
		WHERE query LIKE '%confirmed_flush_lsn%' AND pid <> pg_backend_pid() ORDER BY 1 DESC LIMIT 1`
	looks := map[string]bool{}
	r.await("looks at the slot", func() bool {
		for _, at := range r.column(lastLook) {
			looks[at] = true
		}
		return len(looks) > 4
	})
}

// A slot is created beyond the pending rows, before Debezium's snapshot has sent any of them.
func TestANewSlotIsNoProofThatEarlierRowsWereSent(t *testing.T) {
	r := onLogicalPostgres(t).following("new")
	r.publish(event("a", "1"))
	r.start()
	r.awaitLog("has no replication slot")
	r.exec("SELECT pg_create_logical_replication_slot('new', 'pgoutput')")
	r.awaitSlotLooks()
	require.Equal(t, 1, r.count(pendingRows))

	r.exec("SELECT pg_logical_emit_message(true, 'heartbeat', '')")
	r.awaitSlotLooks()
	require.Equal(t, 1, r.count(pendingRows))
	r.exec("SELECT pg_replication_slot_advance('new', pg_current_wal_lsn())")
	r.awaitCount(0, "millrace_outbox")
}

// awkwardEvents are those whose records are easiest to get wrong.
func awkwardEvents(topic, stage string) []millrace.Event {
	events := []millrace.Event{
		{Key: "binary", Payload: []byte{0, 0xff, '\\', 'x', 0x80}},
		{Key: `"ключ" 007`, Payload: []byte(" "), Headers: map[string]string{"content-type": "text/plain"}},
		{Key: "tombstone"},
		{Key: "empty", Payload: []byte{}},
		{Key: "toasted", Payload: []byte(strings.Repeat("large ", 50_000))},
		{Payload: []byte("keyless")},
	}
	for i := range events {
		events[i].ID, events[i].Topic, events[i].Type = fmt.Sprint(stage, i), topic, `Was "changed"`
	}
	return events
}

// requireLikeOurs allows Debezium's record only the differences that docs/debezium.md lists.
func requireLikeOurs(t *testing.T, ours, theirs kafkatest.Record) {
	t.Helper()
	want := maps.Clone(ours.Headers)
	want["millrace_headers"] = "{}"
	if contentType, has := want["content-type"]; has {
		want["millrace_headers"] = fmt.Sprintf(`{"content-type": %q}`, contentType)
		delete(want, "content-type")
	}
	created, err := time.Parse(time.RFC3339, theirs.Headers["ce_time"])
	require.NoError(t, err)
	require.Equal(t, want["ce_time"], created.Format(time.RFC3339Nano))
	want["ce_time"] = theirs.Headers["ce_time"] // which keeps trailing zeros
	if ours.Key == nil {
		ours.Key, ours.Partition, want["ce_millraceposition"] = []byte{}, theirs.Partition, "0"
	}
	require.Equal(t, want, theirs.Headers)
	require.Equal(t, ours.Key, theirs.Key)
	require.Equal(t, ours.Partition, theirs.Partition)
	require.Equal(t, ours.Value, theirs.Value)
}

// requireSentByBoth expects each event once from Millrace and once from Debezium.
func requireSentByBoth(t *testing.T, events []millrace.Event, records []kafkatest.Record) {
	t.Helper()
	for _, e := range events {
		copies := slices.DeleteFunc(slices.Clone(records), func(r kafkatest.Record) bool { return r.Headers["_watermill_message_uuid"] != e.ID })
		require.Len(t, copies, 2, e.ID)
		if _, debeziumFirst := copies[0].Headers["millrace_headers"]; debeziumFirst {
			slices.Reverse(copies)
		}
		requireLikeOurs(t, copies[0], copies[1])
	}
}

func TestDebeziumSendsTheOutboxAsMillraceWould(t *testing.T) {
	r := onLogicalPostgres(t, func(cfg *millrace.Config) { cfg.Kafka.Brokers = kafkatest.Apache(t) })
	topic := kafkatest.Topic(t, r.cfg.Kafka.Brokers, 4)
	slot := fmt.Sprintf("lending_%d", time.Now().UnixNano()) // names a topic too
	records := func() []kafkatest.Record { return kafkatest.Records(t, r.cfg.Kafka.Brokers, topic) }
	loan, values := series("loan", 40)
	for i := range loan {
		loan[i].Topic = topic
	}

	// Millrace sends some, and dies before it has recorded them all.
	early, late := awkwardEvents(topic, "early"), awkwardEvents(topic, "late")
	r.publish(slices.Concat(loan[:10], early)...)
	stop := r.start()
	r.awaitCount(0, pendingRows)
	stop()
	r.exec("UPDATE millrace_outbox SET sent_at = NULL WHERE id LIKE 'early%'")
	r.publish(loan[10:20]...)
	// The first pending row moves behind its successors in the table.
	r.exec("UPDATE millrace_outbox SET attempts = 1 WHERE position = 11")
	r.exec("ANALYZE millrace_outbox") // or an index would hand the rows over in order anyway

	stop = r.following(slot).start()
	connect, err := debeziumtest.Start(t.Context(), debeziumtest.Options{
		DatabaseURL: r.cfg.Database.URL, Brokers: r.cfg.Kafka.Brokers, Name: slot,
		Properties: map[string]string{"transforms.source.value.literal": r.cfg.Service},
		Java:       []string{"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, connect.Close())
		if t.Failed() {
			t.Log(connect.Output())
		}
	})
	r.awaitCount(0, "millrace_outbox") // with no further write
	requireSentByBoth(t, early, records())
	require.Equal(t, values[:20], valuesByKey(records())["loan"])

	// Both send these, and this time Debezium reads them from the log.
	stop()
	r.publish(late...)
	stop = r.start()
	r.awaitCount(0, pendingRows)
	stop()
	r.following(slot).start()
	r.publish(loan[20:30]...)
	r.awaitCount(0, "millrace_outbox")
	requireSentByBoth(t, late, records())

	require.NoError(t, connect.Stop(t.Context()))
	r.awaitCount(0, "pg_replication_slots WHERE active")
	r.publish(loan[30:]...)
	r.awaitSlotLooks()
	require.Equal(t, 10, r.count(pendingRows))
	require.NoError(t, connect.Resume(t.Context()))
	r.awaitCount(0, "millrace_outbox")

	r.consumeAll(topic)
	require.Equal(t, values, r.effects("loan"))
	require.Equal(t, len(loan)+len(early)+len(late), r.count("effects"))
}

// consumeAll applies a topic's events, and returns once its group has committed every offset.
func (r *rig) consumeAll(topic string) {
	r.t.Helper()
	r.cfg.Forwarder.Enabled = false
	consumer := r.replica()
	require.NoError(r.t, consumer.Handle("ledger", topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		e.Payload = []byte(url.QueryEscape(string(e.Payload))) // Effects are text.
		return apply(ctx, tx, e)
	}))
	consumer.start()
	admin, err := sarama.NewClusterAdmin(r.cfg.Kafka.Brokers, sarama.NewConfig())
	require.NoError(r.t, err)
	defer admin.Close()
	total := int64(len(kafkatest.Records(r.t, r.cfg.Kafka.Brokers, topic)))
	r.await("the consumer to reach the end", func() bool {
		offsets, err := admin.ListConsumerGroupOffsets("ledger:"+topic, nil)
		if err != nil {
			return false // The group has no coordinator yet.
		}
		var committed int64
		for _, partition := range offsets.Blocks[topic] {
			committed += partition.Offset
		}
		return committed == total
	})
}
