package erasestore

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	runstore "github.com/millrace/millrace/internal/store/runs"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

const publishForAnn = "INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('new', 'loans', 'ann', 'T')"

// withHistory is a store in which ann has two sent events, of which the ledger has applied one.
func withHistory(t *testing.T, url string) *store.Store {
	t.Helper()
	s := storetest.Migrated(t, url)
	storetest.Exec(t, s, "INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('1', 'loans', 'ann', 'T'), ('2', 'loans', 'ann', 'T')",
		"UPDATE millrace_outbox SET sent_at = created_at")
	require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		_, err := (&inboxstore.Entry{Subscription: ledger(), Tx: tx, Hold: storetest.Patience}).Enter(t.Context(), []inboxstore.Delivery{{ID: "1", Key: "ann"}})
		return err
	}))
	return s
}

// contend starts fn. On PostgreSQL it returns once fn waits for a lock, or has ended.
func contend(t *testing.T, s *store.Store, fn func() error) <-chan error {
	t.Helper()
	done := make(chan error, 1)
	if s.Description() == "sqlite" {
		go func() { done <- fn() }()
		return done
	}
	const waiting = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
	before := len(storetest.Texts(t, s, waiting))
	go func() { done <- fn() }()
	require.Eventually(t, func() bool { return len(done) > 0 || len(storetest.Texts(t, s, waiting)) > before }, storetest.Patience, 5*time.Millisecond)
	return done
}

func erasingAnn(t *testing.T, s *store.Store) func() error {
	return func() error {
		_, err := Erase(t.Context(), s, Erasure{Key: "ann"})
		return err
	}
}

func TestEraseWaitsForWorkOnTheKeyAndThenRefuses(t *testing.T) {
	t.Parallel()
	for name, rival := range map[string]struct {
		work   func(context.Context, *store.Tx) error
		reason string
	}{
		"publish": {func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.ExecContext(ctx, publishForAnn)
			return err
		}, "pending events (1)"},
		"replay": {func(ctx context.Context, tx *store.Tx) error {
			outbox := store.Queries{Files: os.DirFS("../outbox"), Includes: searchstore.Files}
			_, err := tx.Exec(ctx, outbox.Named("replay"), "loans", "ann", "2000-01-01T00:00:00.000Z", "2999-01-01T00:00:00.000Z")
			return err
		}, "pending events (2)"},
		"park": {func(ctx context.Context, tx *store.Tx) error {
			entry := inboxstore.Entry{Subscription: ledger(), Tx: tx, Hold: storetest.Patience, Failure: &inboxstore.ParkedFailure{Error: "no"}, Attempts: 1}
			_, err := entry.Enter(ctx, []inboxstore.Delivery{{ID: "2", Key: "ann"}})
			return err
		}, "parked events (1)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, url string) {
				s, tool := withHistory(t, url), storetest.Migrated(t, url)
				var erased <-chan error
				require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
					require.NoError(t, rival.work(t.Context(), tx))
					erased = contend(t, s, erasingAnn(t, tool))
					return nil
				}))
				err := <-erased
				require.ErrorIs(t, err, ErrKeyInUse)
				require.ErrorContains(t, err, rival.reason)
				require.Equal(t, []string{"1", "2"}, storetest.Texts(t, s, "SELECT id FROM millrace_outbox WHERE position < 3 ORDER BY position"))
				require.Equal(t, []string{"ann"}, storetest.Texts(t, s, "SELECT aggregate_key FROM millrace_aggregates"))
			})
		})
	}
}

// whileEraseHasTheCounter holds an erasure up at the outbox, and calls meanwhile. SQLite's writers cannot overlap.
func whileEraseHasTheCounter(t *testing.T, s *store.Store, meanwhile func()) error {
	t.Helper()
	var erased <-chan error
	require.NoError(t, s.Transact(t.Context(), store.TxOptions{}, func(tx *store.Tx) error {
		_, err := tx.ExecContext(t.Context(), "SELECT FROM millrace_outbox WHERE id = '2' FOR UPDATE")
		erased = contend(t, s, erasingAnn(t, s))
		meanwhile()
		return err
	}))
	return <-erased
}

func TestAPublisherAndAReplayThatComeDuringAnErasureFindTheKeyNew(t *testing.T) {
	t.Parallel()
	s := withHistory(t, dbtest.Postgres(t))
	var published, replayed <-chan error
	require.NoError(t, whileEraseHasTheCounter(t, s, func() {
		published = contend(t, s, func() error {
			_, err := s.DB().ExecContext(t.Context(), publishForAnn)
			return err
		})
		replayed = contend(t, s, func() error {
			_, err := outboxstore.ReplaySent(t.Context(), s, outboxstore.Replay{Topic: "loans", Key: "ann"})
			return err
		})
	}))
	require.NoError(t, <-published)
	require.NoError(t, <-replayed)
	require.Equal(t, []string{"new 1"}, storetest.Texts(t, s, "SELECT id || ' ' || position FROM millrace_outbox"))
	require.Equal(t, []string{"1"}, storetest.Texts(t, s, "SELECT position FROM millrace_aggregates"))
}

func TestEraseRefusesIfTheKeyIsSentToANewTopicMeanwhile(t *testing.T) {
	t.Parallel()
	s := withHistory(t, dbtest.Postgres(t))
	require.ErrorContains(t, whileEraseHasTheCounter(t, s, func() {
		storetest.Exec(t, s, "INSERT INTO millrace_outbox (topic, aggregate_key, type, sent_at) VALUES ('cards', 'ann', 'T', now())")
	}), "new rows meanwhile")
}

func ledger() inboxstore.Subscription {
	return inboxstore.Subscription{Consumer: "ledger", Topic: "loans"}
}

func TestEraseCountsACancelledRunThatIsStillUnderWay(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s, ctx := storetest.Migrated(t, url), t.Context()
		require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
			_, err := runstore.Enqueue(ctx, tx, runstore.NewRun{ID: "1", Kind: "mail", UniqueKey: "ann", Headers: "{}", Args: "{}"})
			return err
		}))
		claimed, err := runstore.ClaimRuns(ctx, s, "mail", 1, 1, time.Hour)
		require.NoError(t, err)
		require.Len(t, claimed, 1)
		require.NoError(t, s.Transact(ctx, store.TxOptions{}, func(tx *store.Tx) error {
			_, err := runstore.CancelRun(ctx, tx, "mail", "1")
			return err
		}))
		erased, err := Erase(ctx, s, Erasure{Key: "ann"})
		require.NoError(t, err)
		require.Zero(t, erased.Runs)
		require.EqualValues(t, 1, erased.RunsLeft)
	})
}
