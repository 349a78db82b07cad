package inboxstore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

// consumer applies one key's events, which it knows by their positions.
type consumer struct {
	*store.Store
	t         *testing.T
	allowGaps bool
	applied   []int64
}

func onEachConsumer(t *testing.T, test func(*testing.T, *consumer)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, &consumer{Store: storetest.Migrated(t, url), t: t})
	})
}

// idAt looks like a UUIDv7.
func idAt(position int64) string {
	return fmt.Sprintf("019b0000-%04x-7000-8000-000000000000", position)
}

func eventAt(position int64) Delivery {
	stamp := order.Stamp{Aggregate: order.Aggregate{Outbox: "ab", Lane: 1}, Position: position, Previous: position - 1, Time: position}
	return Delivery{
		ID: idAt(position), Key: "ann", Headers: map[string]string{"ce_source": "lending"}, Payload: []byte{byte(position)},
		Order: order.Event{Kind: order.Stamped, Stamp: stamp},
	}
}

// receive lets positions in as one batch, and then applies what has become due.
func (c *consumer) receive(positions ...int64) {
	c.t.Helper()
	var batch []Delivery
	for _, position := range positions {
		batch = append(batch, eventAt(position))
	}
	require.NoError(c.t, c.Transact(c.t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		outcomes, err := (&Entry{Subscription: ledger(), Tx: tx, Hold: time.Hour, Retention: time.Hour, AllowGaps: c.allowGaps}).Enter(c.t.Context(), batch)
		for i, outcome := range outcomes {
			if outcome == Applied {
				c.applied = append(c.applied, positions[i])
			}
		}
		return err
	}))
	c.drain()
}

func (c *consumer) drain() {
	c.t.Helper()
	for ctx := c.t.Context(); ; {
		heads, err := DueHeads(ctx, c.Store, ledger(), 0, 1)
		require.NoError(c.t, err)
		if len(heads) == 0 {
			return
		}
		require.NoError(c.t, c.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
			taken, err := TakeParked(ctx, tx, heads, 0, time.Hour)
			require.NoError(c.t, err)
			c.applied = append(c.applied, int64(taken[heads[0].Seq].Payload[0]))
			return Unpark(ctx, tx, heads, time.Hour)
		}))
	}
}

func (c *consumer) list(state string) []ParkedEntry {
	c.t.Helper()
	entries, err := ListParked(c.t.Context(), c.Store, state, store.Filter{Limit: 100})
	require.NoError(c.t, err)
	return entries
}

func (c *consumer) reason() string {
	c.t.Helper()
	heads := c.list("blocked")
	require.Len(c.t, heads, 1)
	return heads[0].LastError
}

func (c *consumer) retry() {
	c.t.Helper()
	queues, err := RetryParked(c.t.Context(), c.Store, []int64{c.list("blocked")[0].Seq})
	require.NoError(c.t, err)
	require.EqualValues(c.t, 1, queues)
	c.drain()
}

func (c *consumer) skip(position int64) {
	c.t.Helper()
	others := func(e ParkedEntry) bool { return e.ID != idAt(position) }
	require.NoError(c.t, SkipParked(c.t.Context(), c.Store, slices.DeleteFunc(c.list("parked"), others)))
	c.drain()
}

func TestEventsInAnyOrderAndAnyBatchesAreAppliedOnceInTheirOwn(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		for seed := range uint64(8) {
			random, base := rand.New(rand.NewPCG(seed, 0)), int64(len(c.applied))
			c.receive(base + 1)
			var positions []int64
			for _, n := range append(random.Perm(20), random.Perm(20)[:5]...) {
				positions = slices.Insert(positions, random.IntN(len(positions)+1), base+1+int64(n))
			}
			for batch := range slices.Chunk(positions, 1+int(seed)%4) {
				c.receive(batch...)
			}
			require.Len(t, c.applied, int(base)+20, "seed %d", seed)
			require.True(t, slices.IsSorted(c.applied), "seed %d: %v", seed, c.applied)
			require.Empty(t, c.list("all"))
		}
	})
}

func TestAWaitingEventNamesWhatIsMissingAndNoTimerTriesIt(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		c.receive(1, 7, 6)
		require.Contains(t, c.reason(), "positions 2 to 5 from service lending")
		c.receive(2, 3, 4)
		require.Contains(t, c.reason(), "position 5 from")
		rested, err := DueHeads(t.Context(), c.Store, ledger(), time.Nanosecond, 1)
		require.NoError(t, err)
		require.Empty(t, rested)
	})
}

func TestARetryAcceptsOneGapAndThenAppliesALateEvent(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		c.receive(1, 3, 4, 6)
		c.retry()
		require.Equal(t, []int64{1, 3, 4}, c.applied)
		c.receive(5, 2)
		c.receive(7)
		require.Contains(t, c.reason(), "after later events")
		c.retry()
		require.Equal(t, []int64{1, 3, 4, 5, 6, 7, 2}, c.applied)
		require.Empty(t, c.list("all"))
	})
}

func TestASkipOfAWaitingEventMovesThePositionOn(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		c.receive(1, 3, 4, 5, 6)
		c.skip(5)
		require.Equal(t, []int64{1}, c.applied)
		c.skip(3)
		c.receive(7)
		require.Equal(t, []int64{1, 4, 6, 7}, c.applied)
		require.Empty(t, c.list("parked"))
	})
}

func TestAllowingGapsFreesThoseThatWaitedAndDropsALateEvent(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		c.receive(1, 3, 7)
		c.allowGaps = true
		c.receive(5)
		c.receive(2, 9)
		require.Equal(t, []int64{1, 3, 5, 7, 9}, c.applied)
		require.Empty(t, c.list("all"))
	})
}

func TestAnAggregatesFirstEventWaitsUntilALossIsAcknowledged(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		storetest.Exec(t, c.Store, "INSERT INTO millrace_warnings VALUES ('records_dropped', 'ledger', 'loans', '', '', 1, '', '2026-01-01T00:00:00.000Z', NULL)")
		storetest.Exec(t, c.Store, "INSERT INTO millrace_starts (consumer, topic, from_start_at) VALUES ('ledger', 'loans', '2026-01-01T00:00:00.000Z')")
		c.receive(4, 5, 7)
		require.Contains(t, c.reason(), "positions 1 to 3")
		for range 2 {
			require.NoError(t, ReleaseUnseen(t.Context(), c.Store, Subscription{}, time.Hour))
		}
		c.drain()
		require.Equal(t, []int64{4, 5}, c.applied)
	})
}

func TestAnEventThatSchema5KnewByItsHashIsStillARepeat(t *testing.T) {
	onEachConsumer(t, func(t *testing.T, c *consumer) {
		for _, position := range []int64{1, 2} {
			_, err := c.DB().Exec("INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) "+
				"VALUES ($1, 'ledger', 'loans', $2, '2026-01-01T00:00:00.000Z', false)", ledger().eventHash(eventAt(position)), idAt(position))
			require.NoError(t, err)
		}
		c.receive(1)
		c.receive(2, 3)
		require.Equal(t, []int64{3}, c.applied)
		require.Empty(t, storetest.Texts(t, c.Store, "SELECT event_id FROM millrace_inbox WHERE received_at < '2026-01-02'"), "a repeat renews its row")
	})
}
