package store

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

const patience = time.Minute

func ledger() Subscription { return Subscription{Consumer: "ledger", Topic: "loans"} }

func enterOne(ctx context.Context, tx *Tx, sub Subscription, d Delivery, hold time.Duration) (Admission, error) {
	admissions, err := tx.EnterInbox(ctx, sub, []Delivery{d}, hold)
	if err != nil {
		return Duplicate, err
	}
	return admissions[0], nil
}

func TestPostgresEndsASessionThatIdlesHoldingAnAggregatesLock(t *testing.T) {
	t.Parallel()
	d := Delivery{ID: "1", Key: "a"}
	const hold = 200 * time.Millisecond
	for name, lock := range map[string]func(context.Context, *Tx) error{
		"handling": func(ctx context.Context, tx *Tx) error {
			_, err := enterOne(ctx, tx, ledger(), d, hold)
			return err
		},
		"retrying": func(ctx context.Context, tx *Tx) error { return tx.lockAggregate(ctx, ledger().aggregate(d), hold) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := migrated(t, dbtest.Postgres(t))
			err := s.Transact(t.Context(), TxOptions{}, func(frozen *Tx) error {
				require.NoError(t, lock(t.Context(), frozen))
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				require.NoError(t, s.Transact(ctx, TxOptions{}, func(heir *Tx) error {
					admission, err := enterOne(ctx, heir, ledger(), d, time.Hour)
					require.NoError(t, err)
					require.Equal(t, Fresh, admission)
					return nil
				}))
				return nil
			})
			require.ErrorIs(t, err, ErrUnavailable)
		})
	}
}

func TestTheIdleLimitLastsExactlyAsLongAsTheTransaction(t *testing.T) {
	t.Parallel()
	s := migrated(t, dbtest.Postgres(t))
	s.users.SetMaxOpenConns(1)
	limit := func(query func(context.Context, string, ...any) *sql.Row) (value string) {
		require.NoError(t, query(t.Context(), "SHOW idle_in_transaction_session_timeout").Scan(&value))
		return value
	}
	before := limit(s.users.QueryRowContext)
	require.NoError(t, s.Transact(t.Context(), TxOptions{}, func(tx *Tx) error {
		_, err := enterOne(t.Context(), tx, ledger(), Delivery{ID: "1"}, 7*time.Minute)
		require.Equal(t, "7min", limit(tx.QueryRowContext))
		return err
	}))
	require.Equal(t, before, limit(s.users.QueryRowContext))
}

func TestAnEventThatArrivesWhileItsQueueEmptiesIsNotStranded(t *testing.T) {
	t.Parallel()
	s, ctx := migrated(t, dbtest.Postgres(t)), t.Context()
	head, next := Delivery{ID: "1", Key: "a"}, Delivery{ID: "2", Key: "a"}
	require.NoError(t, s.Transact(ctx, TxOptions{}, func(tx *Tx) error { return tx.Park(ctx, ledger(), head, 1, ParkedFailure{Error: "no"}) }))
	_, err := s.RetryAllParked(ctx, ledger())
	require.NoError(t, err)
	heads, err := s.DueHeads(ctx, ledger(), 0, 10)
	require.NoError(t, err)

	unparked := make(chan error, 1)
	require.NoError(t, s.Transact(ctx, TxOptions{}, func(tx *Tx) error {
		admission, err := enterOne(ctx, tx, ledger(), next, time.Hour)
		require.NoError(t, err)
		require.Equal(t, Behind, admission)
		go func() {
			unparked <- s.Transact(ctx, TxOptions{}, func(tx *Tx) error {
				if taken, err := tx.TakeParked(ctx, heads, 0, time.Hour); len(taken) == 0 {
					return fmt.Errorf("not due: %w", err)
				}
				return tx.Unpark(ctx, heads, time.Hour)
			})
		}()
		require.Eventually(t, func() bool {
			var waiting bool
			err := s.db.QueryRowContext(ctx, "SELECT count(*) > 0 FROM pg_stat_activity "+
				"WHERE datname = current_database() AND wait_event = 'advisory'").Scan(&waiting)
			return err == nil && waiting || len(unparked) > 0
		}, patience, 10*time.Millisecond)
		return tx.Queue(ctx, ledger(), next)
	}))
	require.NoError(t, <-unparked)
	due, err := s.DueHeads(ctx, ledger(), 0, 10)
	require.NoError(t, err)
	require.Len(t, due, 1)
}

func TestAnIdIsTextToTheInboxAndItsRowRollsBack(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s, sub := migrated(t, url), Subscription{Consumer: `o'neil\`, Topic: "loans"}
		for _, id := range []string{`'); DROP TABLE millrace_inbox; --`, `\'`, "$1 $2", `é\\`} {
			enter := func(outcome error) (admission Admission) {
				require.ErrorIs(t, s.Transact(t.Context(), TxOptions{}, func(tx *Tx) (err error) {
					admission, err = enterOne(t.Context(), tx, sub, Delivery{ID: id}, time.Hour)
					require.NoError(t, err)
					return outcome
				}), outcome)
				return admission
			}
			require.Equal(t, []Admission{Fresh, Fresh, Duplicate}, []Admission{enter(ErrChanged), enter(nil), enter(nil)})
			var stored int
			require.NoError(t, s.db.QueryRow("SELECT count(*) FROM millrace_inbox WHERE event_id = $1 AND consumer = $2", id, sub.Consumer).Scan(&stored))
			require.Equal(t, 1, stored, id)
		}
	})
}

func TestRowsThatAreOldOnlyByTheDatabasesClockAreKept(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		_, err := o.db.Exec("INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at) VALUES ($1, '', '', '', $2)",
			[]byte{1}, timeArg(time.Now().Add(-2*time.Hour)))
		require.NoError(t, err)
		for want, ownClock := range []time.Time{time.Now().Add(-2 * time.Hour), time.Now()} {
			deleted, err := o.pruneBatch(t.Context(), InboxRows, time.Hour, ownClock)
			require.NoError(t, err)
			require.EqualValues(t, want, deleted)
		}
	})
}

func TestATryIsNotRecordedForAParkedEventThatAPeerIsTrying(t *testing.T) {
	t.Parallel()
	s, ctx := migrated(t, dbtest.Postgres(t)), t.Context()
	require.NoError(t, s.Transact(ctx, TxOptions{}, func(tx *Tx) error { return tx.Park(ctx, ledger(), Delivery{ID: "1"}, 1, ParkedFailure{}) }))
	heads, err := s.DueHeads(ctx, ledger(), time.Nanosecond, 1)
	require.NoError(t, err)
	noted := func() map[string]int {
		tries, err := s.NoteTries(ctx, []string{heads[0].Identity}, true, 2)
		require.NoError(t, err)
		return tries
	}
	require.Len(t, noted(), 1)
	require.NoError(t, s.Transact(ctx, TxOptions{}, func(peer *Tx) error {
		_, err := peer.TakeParked(ctx, heads, time.Nanosecond, time.Hour)
		require.Empty(t, noted())
		return err
	}))
}
