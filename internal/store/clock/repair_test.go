package clockstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestADatabaseWhoseClockIsSlowBringsNothingBack(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := storetest.Migrated(t, url)
		storetest.Exec(t, s, "INSERT INTO millrace_outbox (topic, type) VALUES ('loans', 'T')",
			"UPDATE millrace_outbox SET locked_until = '"+store.TimeArg(time.Now().Add(time.Hour)).String+"'")
		leases := OutboxTimeLimits(time.Second, time.Second)[0]
		moved, err := bringBack(t.Context(), s, leases, func() time.Time { return time.Now().Add(time.Hour) })
		require.NoError(t, err)
		require.Zero(t, moved)
		moved, err = bringBack(t.Context(), s, leases, time.Now)
		require.NoError(t, err)
		require.EqualValues(t, 1, moved)
	})
}
