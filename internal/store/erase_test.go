package store

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

const publishForAnn = "INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('new', 'loans', 'ann', 'T')"

// withHistory is a store in which ann has two sent events, of which the ledger has applied one.
func withHistory(t *testing.T, url string) *Store {
	t.Helper()
	s := migrated(t, url)
	mustExec(t, s, "INSERT INTO millrace_outbox (id, topic, aggregate_key, type) VALUES ('1', 'loans', 'ann', 'T'), ('2', 'loans', 'ann', 'T')",
		"UPDATE millrace_outbox SET sent_at = created_at")
	require.NoError(t, s.Transact(t.Context(), TxOptions{}, func(tx *Tx) error {
		_, err := enterOne(t.Context(), tx, ledger(), Delivery{ID: "1", Key: "ann"}, patience)
		return err
	}))
	return s
}

// contend starts fn. On PostgreSQL it returns once fn waits for a lock, or has ended.
func contend(t *testing.T, s *Store, fn func() error) <-chan error {
	t.Helper()
	done := make(chan error, 1)
	if s.dialect.name() == sqliteName {
		go func() { done <- fn() }()
		return done
	}
	const waiting = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
	before := len(textsOf(t, s, waiting))
	go func() { done <- fn() }()
	require.Eventually(t, func() bool { return len(done) > 0 || len(textsOf(t, s, waiting)) > before }, patience, 5*time.Millisecond)
	return done
}

func erasingAnn(t *testing.T, s *Store) func() error {
	return func() error {
		_, err := s.Erase(t.Context(), Erasure{Key: "ann"})
		return err
	}
}

func TestEraseWaitsForWorkOnTheKeyAndThenRefuses(t *testing.T) {
	t.Parallel()
	for name, rival := range map[string]struct {
		work   func(context.Context, *Tx) error
		reason string
	}{
		"publish": {func(ctx context.Context, tx *Tx) error {
			_, err := tx.ExecContext(ctx, publishForAnn)
			return err
		}, "pending events (1)"},
		"replay": {func(ctx context.Context, tx *Tx) error {
			_, err := tx.store.exec(ctx, tx, "replay", Replay{Topic: "loans", Key: "ann"}.args()...)
			return err
		}, "pending events (2)"},
		"park": {func(ctx context.Context, tx *Tx) error {
			d := Delivery{ID: "2", Key: "ann"}
			if _, err := enterOne(ctx, tx, ledger(), d, patience); err != nil {
				return err
			}
			return tx.Park(ctx, ledger(), d, 1, ParkedFailure{Error: "no"})
		}, "parked events (1)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, url string) {
				s, tool := withHistory(t, url), migrated(t, url)
				var erased <-chan error
				require.NoError(t, s.Transact(t.Context(), TxOptions{}, func(tx *Tx) error {
					require.NoError(t, rival.work(t.Context(), tx))
					erased = contend(t, s, erasingAnn(t, tool))
					return nil
				}))
				err := <-erased
				require.ErrorIs(t, err, ErrKeyInUse)
				require.ErrorContains(t, err, rival.reason)
				require.Equal(t, []string{"1", "2"}, textsOf(t, s, "SELECT id FROM millrace_outbox WHERE position < 3 ORDER BY position"))
				require.Equal(t, []string{"ann"}, textsOf(t, s, "SELECT aggregate_key FROM millrace_aggregates"))
			})
		})
	}
}

// whileEraseHasTheCounter holds an erasure up at the outbox, and calls meanwhile. SQLite's writers cannot overlap.
func whileEraseHasTheCounter(t *testing.T, s *Store, meanwhile func()) error {
	t.Helper()
	var erased <-chan error
	require.NoError(t, s.Transact(t.Context(), TxOptions{}, func(tx *Tx) error {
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
			_, err := s.users.ExecContext(t.Context(), publishForAnn)
			return err
		})
		replayed = contend(t, s, func() error {
			_, err := s.users.ExecContext(t.Context(), s.query("replay"), Replay{Topic: "loans", Key: "ann"}.args()...)
			return err
		})
	}))
	require.NoError(t, <-published)
	require.NoError(t, <-replayed)
	require.Equal(t, []string{"new 1"}, textsOf(t, s, "SELECT id || ' ' || position FROM millrace_outbox"))
	require.Equal(t, []string{"1"}, textsOf(t, s, "SELECT position FROM millrace_aggregates"))
}

func TestEraseRefusesIfTheKeyIsSentToANewTopicMeanwhile(t *testing.T) {
	t.Parallel()
	s := withHistory(t, dbtest.Postgres(t))
	require.ErrorContains(t, whileEraseHasTheCounter(t, s, func() {
		mustExec(t, s, "INSERT INTO millrace_outbox (topic, aggregate_key, type, sent_at) VALUES ('cards', 'ann', 'T', now())")
	}), "new rows meanwhile")
}
