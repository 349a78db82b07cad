package inbox_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestWaitingEventsShareATransactionAndOnlyTheBadOneParks(t *testing.T) {
	inModes(t, batchModes, func(t *testing.T, l *lane, m mode) {
		h, values := rig.FailingOn("b-28"), rounds(30, "a", "b", "c")
		l.open("a", "b", "c")
		l.write(values...)
		l.consume(m, h.Handle, millrace.HandlerAttempts(3))
		l.awaitEnd()
		l.awaitExactly(without(values, "b-28", "b-29", "b-30")...)
		require.Equal(t, []string{"b-28 3", "b-29 0", "b-30 0"}, l.Column("SELECT event_id || ' ' || attempts FROM millrace_parked ORDER BY seq"))
		require.Greater(t, l.largestBatch(), 1)
		require.LessOrEqual(t, l.largestBatch(), m.batch)
		if l.IsPostgres() {
			require.Less(t, l.Count("(SELECT DISTINCT xmin::text FROM effects) AS transactions"), l.Count("effects"))
		}

		h.Set("b-28", nil)
		l.RetryParked()
		l.awaitExactly(values...)
	}, rig.RetriedByHand)
}

func TestCopiesAndStrangersRecordsInOneBatchEachTakeEffectOnce(t *testing.T) {
	inModes(t, batchModes[1:3], func(_ *testing.T, l *lane, m mode) {
		withID := func(value, id string) *sarama.ProducerMessage {
			record := l.record(value)
			record.Headers[0].Value = []byte(id)
			return record
		}
		bare, alsoBare, keyless := l.record("a-bare"), l.record("a-bare"), l.record("keyless")
		bare.Headers, alsoBare.Headers, keyless.Key = nil, nil, nil
		l.open("a")
		l.send(l.record("a-1"), l.record("a-2"), l.record("a-1"), bare, alsoBare, keyless,
			withID("a-bytes", "\x00\xff"), withID("a-bytes", "\x00\xff"), withID("a-text", `"é\u0000<'`), withID("a-long", strings.Repeat("x", 9000)))
		l.consume(m, rig.Apply)
		l.awaitEnd()
		l.awaitExactly("a-1", "a-2", "a-bare", "a-bare", "keyless", "a-bytes", "a-text", "a-long")
	})
}

func TestAHandlersOwnCommitInMidBatchLosesNoEvent(t *testing.T) {
	inModes(t, batchModes[1:3], func(t *testing.T, l *lane, m mode) {
		values := append(rounds(5, "a"), append([]string{"b-1"}, rounds(5, "c")...)...)
		l.open("a", "b", "c")
		l.write(values...)
		l.consume(m, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			err := rig.Apply(ctx, tx, e)
			if e.Key == "b" {
				_ = rig.ExecIn(ctx, tx, "COMMIT")
			}
			return err
		}, millrace.HandlerAttempts(1))
		l.awaitEnd()
		l.awaitExactly(without(values, "b-1")...)
		require.Equal(t, []string{"b-1"}, l.Column("SELECT event_id FROM millrace_parked WHERE last_error LIKE '%COMMIT%'"))
	})
}

func TestAHandlerThatChangesItsEventSpoilsNoLaterTry(t *testing.T) {
	inModes(t, batchModes[1:3], func(_ *testing.T, l *lane, m mode) {
		h := rig.FailingOn("a-5")
		l.open("a")
		l.write(rounds(5, "a")...)
		l.consume(m, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			defer clear(e.Payload)
			return h.Handle(ctx, tx, e)
		})
		l.awaitEnd()
		l.awaitExactly(rounds(4, "a")...)
	})
}

func TestBatchesWorkUnderAHandlersOwnRoleAndSearchPath(t *testing.T) {
	l, parked := newLane(rig.OnPostgres(t, rig.RetriedByHand)), rounds(5, "a", "b")
	l.Exec("CREATE SCHEMA tenant; GRANT USAGE ON SCHEMA tenant TO PUBLIC; GRANT ALL ON effects TO PUBLIC; " +
		"CREATE VIEW tenant.effects AS TABLE effects; GRANT ALL ON tenant.effects TO PUBLIC")
	l.parkBehindFirsts(parked...)
	l.RetryParked()
	l.open("c")
	l.write(rounds(10, "c")...)
	l.consume(batched, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return errors.Join(rig.ExecIn(ctx, tx, "SET LOCAL ROLE pg_monitor; SET LOCAL search_path = tenant"),
			rig.Apply(ctx, tx, e), tx.Publish(ctx, rig.Event(e.Key, e.ID)))
	}, millrace.HandlerAttempts(1))
	l.awaitExactly(append(parked, rounds(10, "c")...)...)
	require.Equal(t, 20, l.Count("millrace_outbox"))
}

func TestBatchesThatDeadlockBlameNobody(t *testing.T) {
	l := newLane(rig.OnPostgres(t))
	var bothHoldOne sync.WaitGroup
	bothHoldOne.Add(2)
	meet := func() func() { return sync.OnceFunc(func() { bothHoldOne.Done(); bothHoldOne.Wait() }) }
	meets, other := map[string]func(){"a": meet(), "b": meet()}, map[string]string{"a": "b", "b": "a"}
	l.open("a", "b")
	l.write(rounds(6, "a", "b")...)
	// A batch of 2 has room for one aggregate only.
	l.consume(mode{concurrency: 2, batch: 2}, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if strings.HasSuffix(e.ID, "-3") || strings.HasSuffix(e.ID, "-4") {
			lockAndPublish := func(key string) error {
				return errors.Join(rig.ExecIn(ctx, tx, "SELECT pg_advisory_xact_lock(ascii('"+key+"'))"), tx.Publish(ctx, rig.Event(key, e.ID)))
			}
			if err := lockAndPublish(e.Key); err != nil {
				return err
			}
			meets[e.Key]()
			if err := lockAndPublish(other[e.Key]); err != nil {
				return err
			}
		}
		return rig.Apply(ctx, tx, e)
	}, millrace.HandlerAttempts(1))
	l.awaitEnd()
	l.awaitExactly(rounds(6, "a", "b")...)
	require.Contains(t, l.AwaitLog("a batch was too large"), "deadlock")
	require.Equal(t, 8, l.Count("millrace_outbox"))
}

func TestABatchThatOutlastsItsTimeLimitBlamesNobody(t *testing.T) {
	inModes(t, batchModes[:1], func(t *testing.T, l *lane, m mode) {
		l.open("a")
		l.write(rounds(12, "a")...)
		l.consume(m, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if l.givenTo(ctx) > 4 {
				<-ctx.Done()
			}
			return rig.Apply(ctx, tx, e)
		}, millrace.HandlerAttempts(1), millrace.HandlerTimeout(2*time.Second))
		l.awaitEnd()
		l.awaitExactly(rounds(12, "a")...)
		require.Contains(t, l.AwaitLog("a batch was too large"), "time limit")
	})
}

func TestABatchsLocksExcludeTheReleasedBuild(t *testing.T) {
	l := newLane(rig.OnPostgres(t, rig.RetriedByHand))
	l.parkBehindFirsts("a-0", "b-0") // which shows the aggregates' hashes
	l.SkipParked("a-0", "b-0")
	l.open("c")
	l.write("a-1", "b-1")
	l.consume(batched, hangingOn("b-1"), millrace.HandlerTimeout(time.Hour))
	l.Await("a batch of both", func() bool { return l.largestBatch() == 2 })
	for _, id := range []string{"a-0", "b-0"} {
		_, err := l.DB().ExecContext(t.Context(), fmt.Sprintf(`SET LOCAL lock_timeout = 20;
			SELECT millrace_admit_delivery('new', aggregate_hash, consumer, topic, 'new', 1000, '') FROM millrace_parked WHERE event_id = '%s'`, id))
		require.ErrorContains(t, err, "lock timeout")
	}
}
