package outboxstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestNothingIsDoneToARowThatGotAClaimedRowsSeq(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(1, "a/1", "a/2")
		lost := o.expect(roomy(), "a/1 a/2")[0]
		refs := []Ref{lost.Rows[0].Ref, lost.Rows[1].Ref}
		storetest.RestoreEmptyOutbox(t, o.DB())
		o.add(1, "b/1", "b/2")

		require.NoError(t, MarkFailed(t.Context(), o.Store, []Failure{{Ref: refs[0], Wait: time.Hour}}))
		require.NoError(t, MarkSent(t.Context(), o.Store, refs))
		require.NoError(t, DeleteSent(t.Context(), o.Store, refs))
		leased, err := lease(t.Context(), o.Store, refs[1:], roomy())
		require.NoError(t, err)
		require.Empty(t, leased, "b/2 would go before b/1")
		read, err := readChains(t.Context(), o.Store, []head{{Ref: refs[1]}}, lost, roomy())
		require.NoError(t, err)
		require.Empty(t, read, "b/2 would go before b/1")

		require.Equal(t, refs[0].Seq, o.expect(roomy(), "b/1 b/2")[0].Rows[0].Seq)
		o.release(lost)
		o.expect(roomy())
	})
}

func TestAClaimByLaneTrustsNoPositionThatWasSkipped(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(1, "a/1", "a/2", "a/3")
		require.NoError(t, SkipOutbox(t.Context(), o.Store, []int64{2}))
		chains, err := ClaimLanes(t.Context(), o.Store, roomy(), LastSent{1: 2}) // as remembered from before a restore
		require.NoError(t, err)
		for _, chain := range chains {
			require.Equal(t, "a/1", chain.Rows[0].ID)
		}
	})
}
