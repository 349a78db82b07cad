package inboxstore

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func ledger() Subscription { return Subscription{Consumer: "ledger", Topic: "loans"} }

func enterAlone(ctx context.Context, tx *store.Tx, sub Subscription, d Delivery, hold time.Duration) (Outcome, error) {
	outcomes, err := (&Entry{Subscription: sub, Tx: tx, Hold: hold}).Enter(ctx, []Delivery{d})
	if err != nil {
		return "", err
	}
	return outcomes[0], nil
}

func park(ctx context.Context, tx *store.Tx, d Delivery) error {
	_, err := (&Entry{Subscription: ledger(), Tx: tx, Hold: time.Hour, Failure: &ParkedFailure{Error: "no"}, Attempts: 1}).Enter(ctx, []Delivery{d})
	return err
}

func TestPostgresEndsASessionThatIdlesHoldingAnAggregatesLock(t *testing.T) {
	t.Parallel()
	d := Delivery{ID: "1", Key: "a"}
	const hold = 200 * time.Millisecond
	for name, lock := range map[string]func(context.Context, *store.Tx) error{
		"handling": func(ctx context.Context, tx *store.Tx) error {
			_, err := enterAlone(ctx, tx, ledger(), d, hold)
			return err
		},
		"retrying": func(ctx context.Context, tx *store.Tx) error {
			return lockAggregate(ctx, tx, ledger().aggregate(d), hold)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := storetest.Migrated(t, dbtest.Postgres(t))
			err := s.Transact(t.Context(), store.TxOptions{}, func(frozen *store.Tx) error {
				require.NoError(t, lock(t.Context(), frozen))
				ctx, cancel := context.WithTimeout(t.Context(), storetest.Patience)
				defer cancel()
				require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(heir *store.Tx) error {
					admission, err := enterAlone(ctx, heir, ledger(), d, time.Hour)
					require.NoError(t, err)
					require.Equal(t, Applied, admission)
					return nil
				}))
				return nil
			})
			require.ErrorIs(t, err, store.ErrUnavailable)
		})
	}
}

func TestTheIdleLimitLastsExactlyAsLongAsTheTransaction(t *testing.T) {
	t.Parallel()
	s := storetest.Migrated(t, dbtest.Postgres(t))
	s.DB().SetMaxOpenConns(1)
	limit := func(query func(context.Context, string, ...any) *sql.Row) (value string) {
		require.NoError(t, query(t.Context(), "SHOW idle_in_transaction_session_timeout").Scan(&value))
		return value
	}
	before := limit(s.DB().QueryRowContext)
	require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		_, err := enterAlone(t.Context(), tx, ledger(), Delivery{ID: "1"}, 7*time.Minute)
		require.Equal(t, "7min", limit(tx.QueryRowContext))
		return err
	}))
	require.Equal(t, before, limit(s.DB().QueryRowContext))
}

func TestAnEventThatArrivesWhileItsQueueEmptiesIsNotStranded(t *testing.T) {
	t.Parallel()
	s, ctx := storetest.Migrated(t, dbtest.Postgres(t)), t.Context()
	head, next := Delivery{ID: "1", Key: "a"}, Delivery{ID: "2", Key: "a"}
	require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error { return park(ctx, tx, head) }))
	_, err := RetryAllParked(ctx, s, ledger())
	require.NoError(t, err)
	heads, err := DueHeads(ctx, s, ledger(), 0, 10)
	require.NoError(t, err)

	unparked := make(chan error, 1)
	require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
		admission, err := enterAlone(ctx, tx, ledger(), next, time.Hour)
		require.NoError(t, err)
		require.Equal(t, Queued, admission)
		go func() {
			unparked <- s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
				if taken, err := TakeParked(ctx, tx, heads, 0, time.Hour); len(taken) == 0 {
					return fmt.Errorf("not due: %w", err)
				}
				return Unpark(ctx, tx, heads, time.Hour)
			})
		}()
		require.Eventually(t, func() bool {
			var waiting bool
			err := s.DB().QueryRowContext(ctx, "SELECT count(*) > 0 FROM pg_stat_activity "+
				"WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&waiting)
			return err == nil && waiting || len(unparked) > 0
		}, storetest.Patience, 10*time.Millisecond)
		return nil
	}))
	require.NoError(t, <-unparked)
	due, err := DueHeads(ctx, s, ledger(), 0, 10)
	require.NoError(t, err)
	require.Len(t, due, 1)
}

func TestAnIdIsTextToTheInboxAndItsRowRollsBack(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s, sub := storetest.Migrated(t, url), Subscription{Consumer: `o'neil\`, Topic: "loans"}
		for _, id := range []string{`'); DROP TABLE millrace_inbox; --`, `\'`, "$1 $2", `é\\`} {
			enter := func(outcome error) (admission Outcome) {
				require.ErrorIs(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) (err error) {
					admission, err = enterAlone(t.Context(), tx, sub, Delivery{ID: id}, time.Hour)
					require.NoError(t, err)
					return outcome
				}), outcome)
				return admission
			}
			require.Equal(t, []Outcome{Applied, Applied, Duplicate}, []Outcome{enter(store.ErrChanged), enter(nil), enter(nil)})
			var stored int
			require.NoError(t, s.DB().QueryRow("SELECT count(*) FROM millrace_inbox WHERE event_id = $1 AND consumer = $2", id, sub.Consumer).Scan(&stored))
			require.Equal(t, 1, stored, id)
		}
	})
}

func TestATryIsNotRecordedForAParkedEventThatAPeerIsTrying(t *testing.T) {
	t.Parallel()
	s, ctx := storetest.Migrated(t, dbtest.Postgres(t)), t.Context()
	require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error { return park(ctx, tx, Delivery{ID: "1"}) }))
	heads, err := DueHeads(ctx, s, ledger(), time.Nanosecond, 1)
	require.NoError(t, err)
	noted := func() map[string]Record {
		tries, err := NoteTries(ctx, s, []string{heads[0].Identity}, true, 2)
		require.NoError(t, err)
		return tries
	}
	require.Len(t, noted(), 1)
	require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(peer *store.Tx) error {
		_, err := TakeParked(ctx, peer, heads, time.Nanosecond, time.Hour)
		require.Empty(t, noted())
		return err
	}))
}
