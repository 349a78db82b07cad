package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

const insertInboxRow = "INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias) VALUES ($1, '', '', '', $2, false)"

func TestRowsThatAreOldOnlyByTheDatabasesClockAreKept(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := storetest.Migrated(t, url)
		_, err := s.DB().Exec(insertInboxRow, []byte{1}, store.TimeArg(time.Now().Add(-2*time.Hour)))
		require.NoError(t, err)
		for want, ownClock := range []time.Time{time.Now().Add(-2 * time.Hour), time.Now()} {
			deleted, err := s.PruneBatch(t.Context(), inboxstore.InboxRows, time.Hour, ownClock)
			require.NoError(t, err)
			require.EqualValues(t, want, deleted)
		}
	})
}
