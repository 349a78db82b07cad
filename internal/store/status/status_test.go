package statusstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestManyDelayedEventsAreNotCountedAgainAtEveryLook(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s, counter := storetest.Migrated(t, url), new(Counter)
		countAfterAdding := func(more int) int64 {
			storetest.DelayMany(t, s, more, time.Now().Add(time.Hour))
			counts, err := counter.ReadCounts(t.Context(), s)
			require.NoError(t, err)
			return counts.Delayed
		}
		require.EqualValues(t, 1, countAfterAdding(1))
		require.EqualValues(t, manyDelayed, countAfterAdding(manyDelayed-1))
		require.EqualValues(t, manyDelayed, countAfterAdding(1))
		counter.delayed.Load().at = time.Now().Add(-countLife)
		require.EqualValues(t, manyDelayed+2, countAfterAdding(1))
	})
}

func TestTheAlarmsReadOnlyTheFirstDelayedEvent(t *testing.T) {
	t.Parallel()
	storetest.ReadsOneDelayedEvent(t, queries.Named("read_alarms"))
}
