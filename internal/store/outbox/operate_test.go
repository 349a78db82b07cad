package outboxstore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestListsAndReplaysUseTheSearchIndexes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := storetest.Migrated(t, url)
		storetest.Exec(t, s, storetest.Numbers(5000)+"INSERT INTO millrace_outbox (id, topic, aggregate_key, type, payload) "+
			"SELECT 'id-' || n, 'loans', 'key-' || (n % 2495), 'T', '"+strings.Repeat("x", 1500)+"' FROM numbers",
			"UPDATE millrace_outbox SET sent_at = created_at WHERE seq < 4995")
		require.NoError(t, searchstore.BuildSearchIndexes(t.Context(), s))
		if s.Description() != "sqlite" {
			storetest.Exec(t, s, "VACUUM ANALYZE millrace_outbox")
		}
		const bySeq = `^SEARCH main.millrace_outbox USING INTEGER PRIMARY KEY \(rowid=\?\)`
		for _, c := range []struct {
			state      string
			filter     store.Filter
			sqlitePlan string
			rows       int
		}{
			{"all", store.Filter{Seqs: []int64{7, 4997}}, bySeq, 2},
			{"all", store.Filter{IDs: []string{"id-7", "id-4997"}}, bySeq + `(?s).*millrace_outbox_id \(id=`, 2},
			{"all", store.Filter{Key: "key-7"}, `millrace_outbox_key \(`, 3},
			{"all", store.Filter{Key: "key-7", Topic: "loans"}, `millrace_outbox_key \(`, 3},
			{"sent", store.Filter{Key: "key-7"}, `millrace_outbox_key \(`, 2},
			{"sent", store.Filter{}, `(?s)millrace_outbox_age.*FOR LAST 2 TERMS OF ORDER BY`, 5},
			{"pending", store.Filter{}, `(?s)millrace_outbox_age.*FOR LAST 2 TERMS OF ORDER BY`, 5},
		} {
			c.filter.Limit = 5
			listed, err := ListOutbox(t.Context(), s, c.state, c.filter)
			require.NoError(t, err)
			require.Len(t, listed, c.rows)
			if q, args := listQuery(c.state, c.filter); s.Description() == "sqlite" || c.rows < c.filter.Limit {
				storetest.ReadsFewRows(t, s, c.sqlitePlan, q, args...)
			}
		}
		replay := Replay{Key: "key-7"}
		storetest.ReadsFewRows(t, s, `millrace_outbox_key \(`, replay.query("count_replay"), replay.args()...)
		storetest.ReadsFewRows(t, s, `millrace_outbox_key \(`, replay.query("replay"), replay.args()...)
	})
}
