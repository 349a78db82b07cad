package store

import (
	"database/sql"
	"fmt"
	"log/slog"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// delayMany stores events with no key, which are all due at one time.
func delayMany(t *testing.T, s *Store, count int, at time.Time) {
	t.Helper()
	mustExec(t, s, fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, created_at, due_at)
		SELECT 'one of many', 'loans', '', 'T', '{}', '%s', '%[2]s' FROM numbers`, count, timeArg(at).String))
}

func delayForAnn(t *testing.T, s *Store, dueByID map[string]time.Time) {
	t.Helper()
	require.NoError(t, s.Transact(t.Context(), TxOptions{}, func(tx *Tx) error {
		for id, at := range dueByID {
			require.NoError(t, tx.Delay(t.Context(), NewEvent{ID: id, Topic: "loans", Key: "ann", Type: "T", Headers: "{}"}, at))
		}
		return nil
	}))
}

const sentForAnn = "SELECT id FROM millrace_outbox WHERE aggregate_key = 'ann' ORDER BY position"

func TestDelayedEventsThatCommitDuringABurstKeepTheirOrder(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s, burst := migrated(t, url), time.Now().Add(-time.Hour)
		delayMany(t, s, pageRows+1, burst)
		parts := 0
		_, _, err := s.MoveDueInParts(t.Context(), func() {
			if parts++; parts == 1 {
				delayForAnn(t, s, map[string]time.Time{"first": burst.Add(-time.Second), "second": burst.Add(time.Second)})
			}
		})
		require.NoError(t, err)
		require.Empty(t, textsOf(t, s, "SELECT id FROM millrace_delayed WHERE aggregate_key = ''"))
		_, _, err = s.MoveDue(t.Context())
		require.NoError(t, err)
		require.Equal(t, []string{"first", "second"}, textsOf(t, s, sentForAnn))
	})
}

// In this style PostgreSQL writes China's time with "CST", which it reads as Chicago's.
func TestNoDelayedEventLeavesEarlyWhateverTheSessionsDateStyle(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	own := migrated(t, url)
	delayForAnn(t, own, map[string]time.Time{"due": time.Now().Add(-time.Minute), "early": time.Now().Add(time.Hour)})
	pool, err := sql.Open("pgx", url+"&DateStyle=SQL&TimeZone=Asia/Shanghai")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	s, err := Adopt(t.Context(), pool, config.Database{MaxConnections: 5}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	_, _, err = s.MoveDue(t.Context())
	require.NoError(t, err)
	require.Equal(t, []string{"due"}, textsOf(t, own, sentForAnn))
}

func TestManyDelayedEventsAreNotCountedAgainAtEveryLook(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := migrated(t, url)
		countAfterAdding := func(more int) int64 {
			delayMany(t, s, more, time.Now().Add(time.Hour))
			counts, err := s.ReadCounts(t.Context())
			require.NoError(t, err)
			return counts.Delayed
		}
		require.EqualValues(t, 1, countAfterAdding(1))
		require.EqualValues(t, manyDelayed, countAfterAdding(manyDelayed-1))
		require.EqualValues(t, manyDelayed, countAfterAdding(1))
		s.delayedTally.Load().at = time.Now().Add(-tallyLife)
		require.EqualValues(t, manyDelayed+2, countAfterAdding(1))
	})
}
