package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADatabaseWhoseClockIsSlowBringsNothingBack(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		o.add(0, "a/1")
		o.expect(roomy(), "a/1")
		leases := OutboxHorizons(time.Second, time.Second)[0]
		moved, err := o.bringBack(t.Context(), leases, func() time.Time { return time.Now().Add(roomy().Lease) })
		require.NoError(t, err)
		require.Zero(t, moved)
		moved, err = o.bringBack(t.Context(), leases, time.Now)
		require.NoError(t, err)
		require.EqualValues(t, 1, moved)
	})
}
