package inboxstore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestSearchFindsAppliedEventsApartFromParkedOnes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		const key = "caf\xe9\x00"
		s, ctx := storetest.Migrated(t, url), t.Context()
		applied := func(text string) (found []string) {
			entries, err := SearchApplied(ctx, s, CluesOf(10, text))
			require.NoError(t, err)
			for _, e := range entries {
				found = append(found, e.Consumer+" "+e.ID)
			}
			return found
		}
		require.Empty(t, applied(key))

		stuck := Delivery{ID: "stuck", Key: key, Distinction: "/other"}
		require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
			_, err := (&Entry{Subscription: ledger(), Tx: tx, Hold: storetest.Patience}).Enter(ctx, []Delivery{
				{ID: "1", Key: key}, {ID: "1", Key: key}, {ID: "2", Key: "bob"}, {ID: "foreign", Key: key, Distinction: "/other"},
			})
			require.NoError(t, err)
			_, err = enterAlone(ctx, tx, Subscription{Consumer: "audit", Topic: "loans"}, Delivery{ID: "1", Key: key}, storetest.Patience)
			require.NoError(t, err)
			return park(ctx, tx, stuck)
		}))
		require.ElementsMatch(t, []string{"ledger 1", "ledger foreign", "audit 1"}, applied(key))
		require.ElementsMatch(t, []string{"ledger 1", "audit 1"}, applied("1"))
		require.Equal(t, []string{"ledger 2"}, applied("bob"))
		require.Equal(t, []string{"ledger foreign"}, applied("foreign"))
		require.Empty(t, applied("stuck"))
		for _, text := range []string{key, "stuck"} {
			parked, err := SearchParked(ctx, s, CluesOf(10, text))
			require.NoError(t, err)
			require.Len(t, parked, 1)
			require.Equal(t, "stuck", parked[0].ID)
		}
		storetest.Exec(t, s, "UPDATE millrace_inbox SET is_alias = true WHERE event_id = 'foreign'")
		require.Empty(t, applied("foreign"))
		storetest.Exec(t, s, "UPDATE millrace_inbox SET key_hash = NULL, is_alias = NULL") // as rows from schema 4 are
		require.Equal(t, []string{"ledger 2"}, applied("2"))
	})
}
