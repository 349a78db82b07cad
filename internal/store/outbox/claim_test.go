package outboxstore

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

// outbox is a migrated store, with the steps of a forwarder.
type outbox struct {
	*store.Store
	t *testing.T
}

func onEachOutbox(t *testing.T, test func(*testing.T, outbox)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, outbox{storetest.Migrated(t, url), t})
	})
}

func roomy() ClaimRequest {
	return ClaimRequest{Chains: 10_000, Rows: 10_000, Bytes: 1 << 24, MaxPayload: 1 << 20, Lease: time.Hour}
}

// add inserts events with ids such as "a/1", whose key is what comes before the slash.
func (o outbox) add(payloadBytes int, ids ...string) {
	o.t.Helper()
	for batch := range slices.Chunk(ids, 200) {
		events := make([]NewEvent, len(batch))
		for i, id := range batch {
			key, _, _ := strings.Cut(id, "/")
			events[i] = NewEvent{ID: id, Topic: "loans", Key: key, Type: "T", Headers: "{}", Payload: make([]byte, payloadBytes)}
		}
		query, args := InsertQuery(o.Store, events)
		_, err := o.DB().ExecContext(o.t.Context(), query, args...)
		require.NoError(o.t, err)
	}
}

func (o outbox) claim(req ClaimRequest, from Cursor) ([]Chain, Cursor) {
	o.t.Helper()
	chains, cursor, err := Claim(o.t.Context(), o.Store, req, from)
	require.NoError(o.t, err)
	slices.SortFunc(chains, func(a, b Chain) int { return int(a.Rows[0].Seq - b.Rows[0].Seq) })
	return chains, cursor
}

// expect claims, and fails unless it gets these chains, each as its ids with spaces between.
func (o outbox) expect(req ClaimRequest, want ...string) []Chain {
	o.t.Helper()
	chains, _ := o.claim(req, Cursor{})
	var got []string
	for _, chain := range chains {
		var ids []string
		for _, row := range chain.Rows {
			ids = append(ids, row.ID)
		}
		got = append(got, strings.Join(ids, " "))
	}
	require.Equal(o.t, want, got)
	return chains
}

func (o outbox) release(chain Chain) {
	o.t.Helper()
	require.NoError(o.t, Release(o.t.Context(), o.Store, []int64{chain.Rows[0].Seq}, chain.Token))
}

func headsOf(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(i, "/1"))
	}
	return ids
}

func TestAClaimKeepsToItsBounds(t *testing.T) {
	onEachOutbox(t, func(_ *testing.T, o outbox) {
		o.add(1000, "a/1", "a/2", "a/3", "b/1", "b/2", "b/3", "/keyless")
		for _, c := range []struct {
			bound func(*ClaimRequest)
			want  []string
		}{
			{func(*ClaimRequest) {}, []string{"a/1 a/2 a/3", "b/1 b/2 b/3", "/keyless"}},
			{func(r *ClaimRequest) { r.Chains = 1 }, []string{"a/1 a/2 a/3"}},
			{func(r *ClaimRequest) { r.Rows = 6 }, []string{"a/1 a/2", "b/1 b/2", "/keyless"}},
			{func(r *ClaimRequest) { r.Chains, r.Rows = 2, 5 }, []string{"a/1 a/2", "b/1 b/2"}},
			{func(r *ClaimRequest) { r.Chains, r.Bytes = 2, 4500 }, []string{"a/1 a/2", "b/1 b/2"}},
			{func(r *ClaimRequest) { r.Bytes = 2500 }, []string{"a/1", "b/1"}},
			{func(r *ClaimRequest) { r.Bytes = 1 }, []string{"a/1"}},
		} {
			req := roomy()
			c.bound(&req)
			for _, chain := range o.expect(req, c.want...) {
				o.release(chain)
			}
		}
	})
}

func TestAPayloadThatCannotBeSentIsNotRead(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(101, "a/1")
		o.add(100, "b/1")
		req := roomy()
		req.MaxPayload = 100
		chains := o.expect(req, "a/1", "b/1")
		require.Empty(t, chains[0].Rows[0].Payload)
		require.Equal(t, 101, chains[0].Rows[0].PayloadBytes)
		require.Len(t, chains[1].Rows[0].Payload, 100)
	})
}

func TestALeaseCoversTheRowsBehindItsHead(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(1, "a/1", "a/2")
		rows := o.expect(roomy(), "a/1 a/2")[0].Rows
		o.add(1, "a/3", "b/1")
		o.expect(roomy(), "b/1")
		require.NoError(t, MarkSent(t.Context(), o.Store, []Ref{rows[0].Ref, rows[1].Ref}))
		last := o.expect(roomy(), "a/3")[0].Rows[0]
		o.add(1, "a/4")
		require.NoError(t, DeleteSent(t.Context(), o.Store, []Ref{last.Ref}))
		o.expect(roomy(), "a/4")
	})
}

func TestAnExpiredLeasePassesOnAndItsTokenFreesNothing(t *testing.T) {
	onEachOutbox(t, func(_ *testing.T, o outbox) {
		o.add(1, "a/1", "a/2")
		expired := roomy()
		expired.Lease = -time.Second
		stale := o.expect(expired, "a/1 a/2")[0]
		current := o.expect(roomy(), "a/1 a/2")[0]
		o.release(stale)
		o.expect(roomy())
		o.release(current)
		o.expect(roomy(), "a/1 a/2")
	})
}

func TestAFailedRowWaitsOutItsBackoffAndThenGoesAlone(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(1, "a/1", "a/2", "a/3", "b/1", "b/2")
		chains := o.expect(roomy(), "a/1 a/2 a/3", "b/1 b/2")
		a, b := chains[0].Rows, chains[1].Rows
		require.NoError(t, MarkFailed(t.Context(), o.Store, []Failure{{a[1].Ref, time.Hour, `"no"`, "refused"}, {b[0].Ref, -time.Second, "later", ""}}))
		o.expect(roomy())
		require.NoError(t, MarkSent(t.Context(), o.Store, []Ref{a[0].Ref}))
		o.release(chains[1])
		o.expect(roomy(), "b/1")

		_, err := RetryOutbox(t.Context(), o.Store, []int64{a[1].Seq})
		require.NoError(t, err)
		failed := o.expect(roomy(), "a/2")[0].Rows[0]
		require.Equal(t, 1, failed.Attempts)
		require.Equal(t, "refused", failed.ErrorClass)
		entries, err := ListOutbox(t.Context(), o.Store, "blocked", store.Filter{Limit: 1})
		require.NoError(t, err)
		require.Equal(t, `"no"`, entries[0].LastError)
	})
}

func TestASkippedHeadFreesItsAggregateAndNeverLooksSent(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(1, "a/1", "a/2", "a/3", "a/4")
		rows := o.expect(roomy(), "a/1 a/2 a/3 a/4")[0].Rows
		skipped := []Ref{rows[0].Ref, rows[2].Ref}
		require.NoError(t, SkipOutbox(t.Context(), o.Store, seqsOf(skipped)))
		o.expect(roomy(), "a/2 a/4")

		require.NoError(t, MarkSent(t.Context(), o.Store, skipped))
		require.NoError(t, DeleteSent(t.Context(), o.Store, skipped))
		entries, err := ListOutbox(t.Context(), o.Store, "skipped", store.Filter{Limit: 10})
		require.NoError(t, err)
		require.Len(t, entries, 2)
		require.Zero(t, entries[0].SentAt)
		require.Zero(t, entries[1].SentAt)
	})
}

func TestTheCursorReachesEveryAggregatePastAWindowOfBlockedHeads(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		const aggregates = 2*scanWindow + 10
		o.add(0, headsOf(aggregates)...)
		_, err := o.DB().ExecContext(t.Context(), "UPDATE millrace_outbox SET attempts = 1, next_attempt_at = '2999-01-01T00:00:00.000Z'")
		require.NoError(t, err)
		// Ready heads at either side of a window's edge, or none in the first window at all.
		for _, ready := range [][]int64{{aggregates}, {scanWindow, scanWindow + 1}, {1, 2, 3, scanWindow - 1, 2*scanWindow + 1}} {
			_, err := RetryOutbox(t.Context(), o.Store, ready)
			require.NoError(t, err)
			req := roomy()
			req.Chains = 2
			var reached []int64
			for claims, cursor := 0, (Cursor{}); claims == 0 || cursor != (Cursor{}); claims++ {
				require.Less(t, claims, 10, "the scan must end")
				var chains []Chain
				chains, cursor = o.claim(req, cursor)
				for _, chain := range chains {
					reached = append(reached, chain.Rows[0].Seq)
				}
			}
			require.Equal(t, ready, reached)
		}
	})
}

func TestClaimsAtTheSameTimeNeverShareAnAggregate(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		want := headsOf(200)
		o.add(0, want...)
		req := roomy()
		req.Chains = 5
		var claimers sync.WaitGroup
		got := make([][]string, 4)
		for i := range got {
			claimers.Go(func() {
				for range want {
					chains, cursor, err := Claim(t.Context(), o.Store, req, Cursor{})
					for _, chain := range chains {
						got[i] = append(got[i], chain.Rows[0].ID)
					}
					if !assert.NoError(t, err) || cursor == (Cursor{}) {
						return
					}
				}
			})
		}
		claimers.Wait()
		require.ElementsMatch(t, want, slices.Concat(got...))
	})
}

func TestRecentLanesGoOnFromALittleBeforeTheLastSeen(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		const rows = recentRows + 10
		o.add(0, headsOf(rows)...) // each row's lane is its seq
		for seen, oldest := range map[int64]int64{
			0:         11,
			rows - 5:  rows - 5 - lateRows + 1,
			rows:      rows - lateRows + 1,
			10 * rows: 11, // as after a restore
		} {
			lanes, newest, err := RecentLanes(t.Context(), o.Store, seen)
			require.NoError(t, err)
			require.Equal(t, oldest, slices.Min(lanes))
			require.Len(t, lanes, int(rows-oldest+1))
			require.EqualValues(t, rows, newest)
		}
	})
}

func TestAClaimByLaneNeverPassesARowThatIsPendingAgain(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		const a, b = 1, 5
		heads := func(lanes LastSent) (ids []string) {
			chains, err := ClaimLanes(t.Context(), o.Store, roomy(), lanes)
			require.NoError(t, err)
			for _, chain := range chains {
				ids = append(ids, chain.Rows[0].ID)
			}
			held, err := ClaimLanes(t.Context(), o.Store, roomy(), lanes)
			require.NoError(t, err)
			require.Empty(t, held)
			for _, chain := range chains {
				o.release(chain)
			}
			return ids
		}
		o.add(1, "a/1", "a/2", "a/3", "a/4", "b/1", "c/1")
		chains := o.expect(roomy(), "a/1 a/2 a/3 a/4", "b/1", "c/1")
		o.release(chains[0])
		o.release(chains[1])
		rows := chains[0].Rows
		require.ElementsMatch(t, []string{"a/1", "b/1"}, heads(LastSent{a: NothingSent, b: NothingSent}))

		require.NoError(t, MarkSent(t.Context(), o.Store, []Ref{rows[0].Ref, rows[1].Ref}))
		require.Equal(t, []string{"a/3"}, heads(LastSent{a: 2}))
		require.Equal(t, []string{"a/3"}, heads(LastSent{a: 1}), "a peer has sent more")

		require.Empty(t, heads(LastSent{a: 3}), "a crash lost the mark")

		_, err := ReplaySent(t.Context(), o.Store, Replay{})
		require.NoError(t, err)
		require.NoError(t, MarkSent(t.Context(), o.Store, []Ref{rows[2].Ref}), "in flight during the replay")
		require.Equal(t, []string{"a/1"}, heads(LastSent{a: 3}))
	})
}

func TestNewAggregatesDoNotExtendAScan(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		req := roomy()
		req.Chains = 1
		o.add(0, "/1", "/2", "/3")
		for claims, cursor := 0, (Cursor{}); claims == 0 || cursor != (Cursor{}); claims++ {
			require.Less(t, claims, 3, "the scan must end")
			_, cursor = o.claim(req, cursor)
			o.add(0, "/later")
		}
	})
}
