package inbox_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestParkedQueuesDrainOnAllSlotsButOne(t *testing.T) {
	l, m, values := newLane(rig.OnPostgres(t, rig.RetriedByHand, rig.Roomy)), meetingOf(11), rounds(3, manyKeys(12)...)
	l.parkBehindFirsts(values...)
	l.RetryParked()
	l.consume(oneAtATime, m.handle)
	l.awaitExactly(values...)
	require.Equal(t, 11, m.largest())
}

func TestParkedQueuesDrainInBatchesAndStopAtABadEvent(t *testing.T) {
	inModes(t, batchModes[1:3], func(t *testing.T, l *lane, m mode) {
		values := append(rounds(120, "a"), rounds(6, "b", "c")...)
		l.parkBehindFirsts(values...)
		l.RetryParked()
		l.consume(m, rig.FailingOn("b-5").Handle, millrace.HandlerAttempts(3))
		l.AwaitCount(1, rig.ParkedHead+" AND tried_at IS NOT NULL")
		l.awaitExactly(without(values, "b-5", "b-6")...)
		require.Equal(t, []string{"b-5 3", "b-6 0"}, l.Column("SELECT event_id || ' ' || attempts FROM millrace_parked ORDER BY seq"))
		require.Equal(t, m.batch, l.largestBatch())
	}, rig.RetriedByHand)
}

func TestBusyParkedQueuesStarveNoQuietOne(t *testing.T) {
	inModes(t, []mode{{name: "one worker", concurrency: 1, batch: 1}}, func(t *testing.T, l *lane, m mode) {
		values := append(append(rounds(2, "a", "b"), "quiet-1"), rounds(15, "a", "b")[4:]...)
		l.parkBehindFirsts(values...)
		oldestFirst := l.Column("SELECT event_id FROM millrace_parked ORDER BY seq")
		l.RetryParked()
		l.consume(m, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			return rig.Apply(ctx, tx, rig.Event("all", e.ID))
		})
		l.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, oldestFirst, l.Effects("all"))
	}, rig.RetriedByHand)
}

func TestDrainingAQueueReadsNothingOfALongStuckOne(t *testing.T) {
	t.Parallel()
	const stuck, drained = 20_000, 200
	for _, m := range []mode{oneAtATime, batched} {
		t.Run(m.name, func(t *testing.T) {
			l := newLane(rig.OnPostgres(t, rig.RetriedByHand))
			l.Exec("ALTER TABLE millrace_parked SET (autovacuum_enabled = off)")
			l.parkBehindFirsts("a-0", "stuck-0")
			for _, queue := range []struct {
				head   string
				length int
			}{{"stuck-0", stuck}, {"a-0", drained}, {"stuck-0", stuck}} {
				l.Exec(`INSERT INTO millrace_parked (event_hash, aggregate_hash, consumer, topic, event_id, raw_id, aggregate_key, headers, payload, is_head, attempts, parked_at)
					SELECT sha256(random()::text::bytea), aggregate_hash, consumer, topic, n, raw_id, aggregate_key, headers, payload, false, 0, now()
					FROM millrace_parked, generate_series(1, $2) n WHERE event_id = $1`, queue.head, queue.length)
			}
			l.Exec("ANALYZE")
			l.RetryParked("a-0")
			before := rowsReadSoFar(l)

			replica := l.Replica()
			l.register(replica, m, rig.Apply)
			stop := replica.Start()
			l.AwaitCount(drained+1, "effects")
			stop()
			require.NoError(t, replica.Close())
			l.AwaitCount(1, fmt.Sprint("pg_stat_user_tables WHERE relname = 'millrace_parked' AND n_tup_del > ", drained))
			// An operator's search and the alarms may each read the table once, but no event may.
			require.Less(t, rowsReadSoFar(l)-before, 8*stuck)
		})
	}
}

func rowsReadSoFar(l *lane) int {
	n, err := strconv.Atoi(l.Column("SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid) " +
		"FROM pg_stat_user_tables t WHERE relname = 'millrace_parked'")[0])
	require.NoError(l.T, err)
	return n
}
