package forward_test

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
	"github.com/millrace/millrace/internal/testkit/rig"
)

// onLogicalPostgres returns a rig on a server of its own, which has replication slots.
func onLogicalPostgres(t *testing.T, tunings ...rig.Tuning) *rig.Rig {
	t.Helper()
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{Settings: map[string]string{"wal_level": "logical"}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return rig.New(t, server.URL(), tunings...)
}

// following returns a replica that leaves the sending to the reader of a slot.
func following(r *rig.Rig, slot string) *rig.Rig {
	follower := *r
	follower.Config.Forwarder.DebeziumSlot, follower.Config.Forwarder.Retention = slot, 0
	return follower.Replica()
}

// awaitSlotLooks returns once the follower has had a few more looks at the slot.
func awaitSlotLooks(r *rig.Rig) {
	r.T.Helper()
	const lastLook = `SELECT query_start FROM pg_stat_activity
		WHERE query LIKE '%confirmed_flush_lsn%' AND pid <> pg_backend_pid() ORDER BY 1 DESC LIMIT 1`
	looks := map[string]bool{}
	r.Await("looks at the slot", func() bool {
		for _, at := range r.Column(lastLook) {
			looks[at] = true
		}
		return len(looks) > 4
	})
}

// A slot is created beyond the pending rows, before Debezium's snapshot has sent any of them.
func TestANewSlotIsNoProofThatEarlierRowsWereSent(t *testing.T) {
	r := following(onLogicalPostgres(t), "new")
	r.Publish(rig.Event("a", "1"))
	r.Start()
	r.AwaitLog("has no replication slot")
	r.Exec("SELECT pg_create_logical_replication_slot('new', 'pgoutput')")
	awaitSlotLooks(r)
	require.Equal(t, 1, r.Count(rig.PendingRows))

	r.Exec("SELECT pg_logical_emit_message(true, 'heartbeat', '')")
	awaitSlotLooks(r)
	require.Equal(t, 1, r.Count(rig.PendingRows))
	r.Exec("SELECT pg_replication_slot_advance('new', pg_current_wal_lsn())")
	r.AwaitCount(0, "millrace_outbox")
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
	delete(want, "millrace_order")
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
	topic := kafkatest.Topic(t, r.Config.Kafka.Brokers, 4)
	slot := fmt.Sprintf("lending_%d", time.Now().UnixNano()) // names a topic too
	records := func() []kafkatest.Record { return kafkatest.Records(t, r.Config.Kafka.Brokers, topic) }
	loan, values := rig.Series("loan", 40)
	for i := range loan {
		loan[i].Topic = topic
	}

	// Millrace sends some, and dies before it has recorded them all.
	early, late := awkwardEvents(topic, "early"), awkwardEvents(topic, "late")
	r.Publish(slices.Concat(loan[:10], early)...)
	stop := r.Start()
	r.AwaitCount(0, rig.PendingRows)
	stop()
	r.Exec("UPDATE millrace_outbox SET sent_at = NULL WHERE id LIKE 'early%'")
	r.Publish(loan[10:20]...)
	// The first pending row moves behind its successors in the table.
	r.Exec("UPDATE millrace_outbox SET attempts = 1 WHERE position = 11")
	r.Exec("ANALYZE millrace_outbox") // or an index would hand the rows over in order anyway

	stop = following(r, slot).Start()
	connect, err := debeziumtest.Start(t.Context(), debeziumtest.Options{
		DatabaseURL: r.Config.Database.URL, Brokers: r.Config.Kafka.Brokers, Name: slot,
		Properties: map[string]string{"transforms.source.value.literal": r.Config.Service},
		Java:       []string{"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, connect.Close())
		if t.Failed() {
			t.Log(connect.Output())
		}
	})
	r.AwaitCount(0, "millrace_outbox") // with no further write
	requireSentByBoth(t, early, records())
	require.Equal(t, values[:20], rig.ValuesByKey(records())["loan"])

	// Both send these, and this time Debezium reads them from the log.
	stop()
	r.Publish(late...)
	stop = r.Start()
	r.AwaitCount(0, rig.PendingRows)
	stop()
	following(r, slot).Start()
	r.Publish(loan[20:30]...)
	r.AwaitCount(0, "millrace_outbox")
	requireSentByBoth(t, late, records())

	require.NoError(t, connect.Stop(t.Context()))
	r.AwaitCount(0, "pg_replication_slots WHERE active")
	r.Publish(loan[30:]...)
	awaitSlotLooks(r)
	require.Equal(t, 10, r.Count(rig.PendingRows))
	require.NoError(t, connect.Resume(t.Context()))
	r.AwaitCount(0, "millrace_outbox")

	consumeAll(r, topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		e.Payload = []byte(url.QueryEscape(string(e.Payload))) // Effects are text.
		return rig.Apply(ctx, tx, e)
	})
	require.Equal(t, values, r.Effects("loan"))
	require.Equal(t, len(loan)+len(early)+len(late), r.Count("effects"))

	requireItsOwnOutboxIsUnderstood(t, r, connect, slot)
}

// requireItsOwnOutboxIsUnderstood has Debezium send a table of its own layout twice, as it does when
// it has lost its offsets. It shares the worker above, since one takes long to start.
func requireItsOwnOutboxIsUnderstood(t *testing.T, r *rig.Rig, connect *debeziumtest.Connect, name string) {
	t.Helper()
	const placed, paid = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
	topic := kafkatest.Topic(t, r.Config.Kafka.Brokers, 1)
	r.Exec("CREATE TABLE outboxevent (id uuid PRIMARY KEY, aggregatetype text, aggregateid text, type text, payload jsonb)")
	r.Exec(fmt.Sprintf("INSERT INTO outboxevent VALUES ('%s', '%s', 'order', 'Placed', '{}'), ('%s', '%[2]s', 'order', 'Paid', '{}')", placed, topic, paid))
	require.NoError(t, connect.RouteOnce(t.Context(), name+"_first", "public.outboxevent"))
	require.NoError(t, connect.RouteOnce(t.Context(), name+"_again", "public.outboxevent"))
	r.Await("both copies of each row", func() bool { return len(kafkatest.Records(t, r.Config.Kafka.Brokers, topic)) == 4 })

	consumeAll(r, topic, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		e.Payload = []byte(e.ID + " " + e.Type)
		return rig.Apply(ctx, tx, e)
	}, millrace.HandlerHeaders("id", "eventType"))
	require.Equal(t, []string{placed + " Placed", paid + " Paid"}, r.Effects("order"))
}

// consumeAll applies a topic's events, and returns once its group has committed every offset.
func consumeAll(r *rig.Rig, topic string, fn func(context.Context, *millrace.Tx, millrace.Event) error, opts ...millrace.HandlerOption) {
	r.T.Helper()
	r.Config.Forwarder.Enabled = false
	consumer := r.Replica()
	require.NoError(r.T, consumer.Handle("ledger", topic, fn, opts...))
	consumer.Start()
	admin, err := sarama.NewClusterAdmin(r.Config.Kafka.Brokers, sarama.NewConfig())
	require.NoError(r.T, err)
	defer admin.Close()
	total := int64(len(kafkatest.Records(r.T, r.Config.Kafka.Brokers, topic)))
	r.Await("the consumer to reach the end", func() bool {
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
