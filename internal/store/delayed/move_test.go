package delayedstore

import (
	"database/sql"
	"log/slog"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func delayForAnn(t *testing.T, s *store.Store, dueByID map[string]time.Time) {
	t.Helper()
	require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		for id, at := range dueByID {
			require.NoError(t, Delay(t.Context(), tx, outboxstore.NewEvent{ID: id, Topic: "loans", Key: "ann", Type: "T", Headers: "{}"}, at))
		}
		return nil
	}))
}

const sentForAnn = "SELECT id FROM millrace_outbox WHERE aggregate_key = 'ann' ORDER BY position"

func TestDelayedEventsThatCommitDuringABurstKeepTheirOrder(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s, burst := storetest.Migrated(t, url), time.Now().Add(-time.Hour)
		storetest.DelayMany(t, s, pageRows+1, burst)
		parts := 0
		_, _, err := MoveDueInParts(t.Context(), s, func() {
			if parts++; parts == 1 {
				delayForAnn(t, s, map[string]time.Time{"first": burst.Add(-time.Second), "second": burst.Add(time.Second)})
			}
		})
		require.NoError(t, err)
		require.Empty(t, storetest.Texts(t, s, "SELECT id FROM millrace_delayed WHERE aggregate_key = ''"))
		_, _, err = MoveDue(t.Context(), s)
		require.NoError(t, err)
		require.Equal(t, []string{"first", "second"}, storetest.Texts(t, s, sentForAnn))
	})
}

// In this style PostgreSQL writes China's time with "CST", which it reads as Chicago's.
func TestNoDelayedEventLeavesEarlyWhateverTheSessionsDateStyle(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	own := storetest.Migrated(t, url)
	delayForAnn(t, own, map[string]time.Time{"due": time.Now().Add(-time.Minute), "early": time.Now().Add(time.Hour)})
	pool, err := sql.Open("pgx", url+"&DateStyle=SQL&TimeZone=Asia/Shanghai")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	s, err := store.Adopt(t.Context(), pool, config.Database{MaxConnections: 5}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	_, _, err = MoveDue(t.Context(), s)
	require.NoError(t, err)
	require.Equal(t, []string{"due"}, storetest.Texts(t, own, sentForAnn))
}

func TestTheMoverLooksOnlyAtTheFirstDelayedEvent(t *testing.T) {
	t.Parallel()
	storetest.ReadsOneDelayedEvent(t, queries.Named("next_delayed"))
}
