package compat_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestRowsFromBeforeTheMigrationGetStampsThatKnowTheirSkips(t *testing.T) {
	onSchema4(t, func(t *testing.T, r *rig.Rig, _ bool) {
		r.Exec("DELETE FROM millrace_outbox")
		for _, id := range []string{"1", "2", "3"} {
			r.Exec("INSERT INTO millrace_outbox (id, topic, aggregate_key, type, created_at) VALUES ($1, 'loans', 'old', 'T', '2101-01-01T00:00:00.000Z')", id)
		}
		r.Exec("UPDATE millrace_outbox SET skipped_at = '2020-01-01T00:00:00.000Z' WHERE id = '2'")
		require.NoError(t, r.Migrate(t.Context()))
		r.Publish(rig.Event("old", "4"))
		kafka := kafkatest.Fake(t, broker.Options{})
		require.NoError(t, kafka.CreateTopic(rig.Loans, 1, nil))
		r.Config.Kafka.Brokers = kafka.Addrs()
		r.Replica().Start()

		records, last := r.Drained(), order.Stamp{}
		require.Len(t, records, 3)
		for _, record := range records {
			stamp, valid := order.Parse(record.Headers[order.Header], rig.Loans, "old", record.Headers["ce_id"])
			require.True(t, valid)
			require.Equal(t, last.Position, stamp.Previous)
			require.GreaterOrEqual(t, stamp.Numbered(), last.Numbered())
			require.WithinDuration(t, time.Now(), stamp.At(), time.Hour)
			last = stamp
		}
	})
}
