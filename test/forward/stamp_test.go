package forward_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/order"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func stampOf(t *testing.T, record kafkatest.Record) order.Stamp {
	t.Helper()
	stamp, valid := order.Parse(record.Headers[order.Header], rig.Loans, string(record.Key), record.Headers["ce_id"])
	require.True(t, valid, record.Headers)
	return stamp
}

// forwardAll runs a forwarder until the outbox is empty, and describes every stamp in the topic.
func forwardAll(r *rig.Rig) (stamps []string) {
	defer r.Replica().Start()()
	for _, record := range r.Drained() {
		stamp := stampOf(r.T, record)
		stamps = append(stamps, fmt.Sprint(stamp.Position, " after ", stamp.Previous, map[bool]string{true: " again"}[stamp.Replayed]))
	}
	return stamps
}

func skip(r *rig.Rig, ids ...string) {
	_, err := r.Operator().SkipOutbox(r.T.Context(), admin.Selection{IDs: ids})
	require.NoError(r.T, err)
}

func TestAStampPassesOverSkippedEventsEvenWhenTheirRowsAreGone(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(rig.Named("a", rig.Numbers(1, 8)...)...)
		skip(r, "1", "5", "3", "8")
		skip(r, "4")
		require.Equal(t, []string{"2 after 0", "6 after 2", "7 after 6"}, forwardAll(r))
		r.Exec("DELETE FROM millrace_outbox")
		r.Publish(rig.Named("a", "9", "10")...)
		require.Equal(t, []string{"9 after 7", "10 after 9"}, forwardAll(r)[3:])
	}, func(cfg *millrace.Config) { cfg.Forwarder.Retention = 0 })
}

func TestAReplayIsMarkedAndCallingItOffIsNoSkip(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(rig.Named("a", "1", "2", "3", "4")...)
		skip(r, "2")
		forwardAll(r)
		_, err := r.Operator().Replay(t.Context(), outboxstore.Replay{Topic: rig.Loans}, false)
		require.NoError(t, err)
		skip(r, "4")
		r.Publish(rig.Named("a", "5")...)
		require.Equal(t, []string{"1 after 0", "3 after 1", "4 after 3", "1 after 0 again", "3 after 1 again", "5 after 4"}, forwardAll(r))
		records := r.Drained()
		require.Equal(t, stampOf(t, records[1]).Time, stampOf(t, records[4]).Time)
		require.Equal(t, r.Column("SELECT id FROM millrace_identity")[0], stampOf(t, records[4]).Outbox)
	})
}

func TestAStampsTimeCannotBeSetAndNeverFalls(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("INSERT INTO millrace_outbox (topic, aggregate_key, type, created_at, numbered_at) VALUES ('loans', 'a', 'T', $1, $1)", "2001-01-01T00:00:00.000Z")
		r.Exec("UPDATE millrace_aggregates SET numbered_at = $1", "2101-01-01T00:00:00.000Z") // as if the clock had since gone back
		events, _ := rig.Series("a", 130)
		r.Publish(events...)
		r.Start()
		records := r.Drained()
		require.WithinDuration(t, time.Now(), stampOf(t, records[0]).At(), time.Hour)
		for _, record := range records[1:] {
			require.Equal(t, 2101, stampOf(t, record).At().UTC().Year())
		}
	})
}

func TestAStampsTimeIsTakenAfterTheWaitForTheAggregate(t *testing.T) {
	r := rig.OnPostgres(t)
	r.Publish(rig.Event("a", "1"))
	holder, err := r.DB().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer holder.Rollback()
	_, err = holder.ExecContext(t.Context(), "SELECT FROM millrace_aggregates FOR UPDATE")
	require.NoError(t, err)
	published := make(chan error, 1)
	go func() { published <- r.TryPublish(rig.Event("a", "2")) }()
	r.AwaitCount(1, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
	var freed time.Time
	require.NoError(t, holder.QueryRowContext(t.Context(), "SELECT clock_timestamp()").Scan(&freed))
	require.NoError(t, holder.Commit())
	require.NoError(t, rig.Receive(t, published))
	r.Start()
	require.Greater(t, stampOf(t, r.Drained()[1]).Time, freed.UnixMicro())
}

func TestATransportGetsTheStampAndAHandlerDoesNotSeeIt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		channel := gochannel.NewGoChannel(gochannel.Config{Persistent: true}, watermill.NopLogger{})
		t.Cleanup(func() { assert.NoError(t, channel.Close()) })
		r = r.Replica(millrace.WithTransport(channel, func(_, _ string) (message.Subscriber, error) { return channel, nil }))
		handled := make(chan millrace.Event, 1)
		r.HandleLoans(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error {
			handled <- e
			return nil
		})
		sent, err := channel.Subscribe(t.Context(), rig.Loans)
		require.NoError(t, err)
		r.Publish(millrace.Event{Topic: rig.Loans, Key: "a", Type: "T", Headers: map[string]string{order.Header: "copied"}})
		require.Equal(t, []string{"{}"}, r.Column("SELECT headers FROM millrace_outbox"))
		r.Start()
		require.EqualValues(t, 1, stampOf(t, kafkatest.Record{Key: []byte("a"), Headers: rig.Receive(t, sent).Metadata}).Position)
		require.Empty(t, rig.Receive(t, handled).Headers)
	})
}

func TestAnEventThatLeavesNoRoomForTheStampIsStillSent(t *testing.T) {
	const limit = 2000
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Kafka.MaxMessageBytes = limit })
	require.NoError(t, r.Kafka.CreateTopic("tight", 1, map[string]string{"max.message.bytes": fmt.Sprint(limit)}))
	// The most that the second release took under these names, which make the stamp longer than the slack in its count.
	id, payload := "1", []byte(strings.Repeat("x", limit-344))
	require.ErrorContains(t, r.TryPublish(millrace.Event{ID: id, Topic: rig.Loans, Key: "a", Type: "T", Payload: payload}), "too large")
	r.Exec("SELECT setval('millrace_outbox_seq', 1000000000000000000)")
	for _, topic := range []string{rig.Loans, "tight"} {
		r.Exec("INSERT INTO millrace_aggregates (topic, aggregate_key, lane, position) VALUES ($1, 'a', nextval('millrace_outbox_seq'), 1000000000000000000)", topic)
		r.Exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type, payload) VALUES ($1, $2, 'a', 'T', $3)", id, topic, payload)
	}
	r.Start()
	stampOf(t, r.Drained()[0])
	require.NotContains(t, kafkatest.Records(t, r.Config.Kafka.Brokers, "tight")[0].Headers, order.Header)
}

func TestTheDefaultIDIsAUUIDv7(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("INSERT INTO millrace_outbox (topic, type) VALUES ('loans', 'T'), ('loans', 'T')")
		ids := r.Column("SELECT DISTINCT id FROM millrace_outbox")
		require.Len(t, ids, 2)
		id := uuid.MustParse(ids[0])
		require.Equal(t, []any{ids[0], uuid.Version(7), uuid.RFC4122}, []any{id.String(), id.Version(), id.Variant()})
		require.WithinDuration(t, time.Now(), time.Unix(id.Time().UnixTime()), time.Hour)
	})
}
