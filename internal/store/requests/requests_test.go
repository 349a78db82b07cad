package requeststore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestARequestsStatementsAreKeptPrepared(t *testing.T) {
	t.Parallel()
	s, ctx := storetest.Migrated(t, dbtest.Postgres(t)), t.Context()
	require.NoError(t, s.Transact(ctx, store.TxOptions{Unprepared: true}, func(tx *store.Tx) error {
		for _, key := range [][]byte{{1}, {2}} {
			for _, wantTaken := range []bool{false, true} {
				_, taken, err := ClaimRequestKey(ctx, tx, key, key, time.Hour)
				require.NoError(t, err)
				require.Equal(t, wantTaken, taken)
			}
			_, _, err := FindRequest(ctx, tx, key)
			require.NoError(t, err)
			require.NoError(t, AnswerRequest(ctx, tx, key, []byte(`{"upstream":{}}`)))
		}
		var prepared int
		err := tx.QueryRowContext(ctx, "SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE '%millrace_requests%'").Scan(&prepared)
		require.Equal(t, 4, prepared)
		return err
	}))
}
