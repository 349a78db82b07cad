package inboxstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestALookAtALongNewQueueReadsOnlyItsStart(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	s, watcher := storetest.Migrated(t, url), storetest.Migrated(t, url)
	storetest.Exec(t, s, "ALTER TABLE millrace_parked SET (autovacuum_enabled = false)", storetest.Numbers(5000)+
		`INSERT INTO millrace_parked (event_hash, aggregate_hash, consumer, topic, event_id, raw_id, aggregate_key, headers, is_head, attempts, parked_at)
		SELECT sha256(int4send(n)), sha256('ann'), 'ledger', 'loans', n, '', 'ann', repeat('h', 800)::bytea, n = 1, 0, now() FROM numbers`)
	followers, err := Followers(t.Context(), s, []QueueRow{{Seq: 1}}, 99)
	require.NoError(t, err)
	require.Len(t, followers, 99)

	require.NoError(t, s.Close()) // a session reports what it has read when it ends
	const readSome = "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_user_tables WHERE relname = 'millrace_parked' AND idx_tup_fetch > 0"
	require.Eventually(t, func() bool { return len(storetest.Texts(t, watcher, readSome)) > 0 }, storetest.Patience, 10*time.Millisecond)
	require.Equal(t, []string{"100"}, storetest.Texts(t, watcher, readSome))
}
