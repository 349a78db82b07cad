package outboxstore

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func (o outbox) place(known, actual Layout) Placement {
	o.t.Helper()
	p, err := Place(o.t.Context(), o.Store, "loans", known, func() (Layout, error) { return actual, nil })
	require.NoError(o.t, err)
	return p
}

func TestACountThatIsOnlyAnnouncedPlacesNothingUntilItHasItsLanes(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		two, four := Layout{"id", 2}, Layout{"id", 4}
		o.place(two, two)
		p, row, err := readPlacement(t.Context(), o.Store, "loans")
		require.NoError(t, err)
		announced, _ := p.next(four, row.lastLane)

		// A peer sends a new aggregate between that read and the write, and keeps no row of it.
		o.add(1, "a/1", "b/1")
		sent := o.expect(roomy(), "a/1", "b/1")[1]
		require.True(t, sent.Placement.Fits(two))
		require.NoError(t, DeleteSent(t.Context(), o.Store, []Ref{sent.Rows[0].Ref}))
		_, err = swapPlacement(t.Context(), o.Store, "loans", row, announced)
		require.NoError(t, err)

		require.False(t, announced.Fits(two) || announced.Fits(four))
		p = o.place(two, four) // by a peer, since the writer has died
		require.EqualValues(t, 2, p.Partitions(sent.Lane))
		require.EqualValues(t, 4, p.Partitions(sent.Lane+1))
		swapped, err := swapPlacement(t.Context(), o.Store, "loans", row, announced)
		require.NoError(t, err)
		require.False(t, swapped)
	})
}

func TestOnlyATopicThatWasMadeAgainDropsItsBoundaries(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(1, "a/1")
		o.place(Layout{"id", 2}, Layout{})
		grown := o.place(Layout{"id", 4}, Layout{})
		require.Equal(t, grown, o.place(Layout{"earlier", 8}, Layout{"id", 4}), "a stale forwarder")
		require.Equal(t, grown, o.place(Layout{"id", 2}, Layout{"id", 2}), "a stale broker")
		require.Equal(t, grown, o.place(Layout{"", 4}, Layout{}), "a broker that gives no id")
		require.Equal(t, SpreadOver(Layout{"", 3}), o.place(Layout{"", 3}, Layout{"", 3}))
	})
}
