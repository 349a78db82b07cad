package runs_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

type (
	loanOpened string
	loanClosed string
)

func heardOf[E any](r *rig.Rig) chan E {
	heard := make(chan E, 100)
	millrace.On(r.Client, func(_ context.Context, e E) error {
		heard <- e
		return nil
	})
	return heard
}

func TestADomainEventReachesItsOwnTypeAfterTheCommitAndNeverAfterARollback(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		opened, closed := heardOf[loanOpened](r), heardOf[loanClosed](r)
		millrace.On(r.Client, func(ctx context.Context, _ loanOpened) error {
			assert.Equal(t, []string{"command"}, r.Effects("a"))
			return r.Command(ctx, rig.Applying("subscriber"))
		})
		open := func(verdict error) error {
			return r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				return errors.Join(millrace.Raise(tx, loanOpened("7")), rig.Applying("command")(ctx, tx), verdict)
			})
		}
		require.ErrorIs(t, open(assert.AnError), assert.AnError)
		require.Empty(t, opened)
		require.NoError(t, open(nil))
		require.Len(t, opened, 1)
		require.Empty(t, closed)
		require.Equal(t, []string{"command", "subscriber"}, r.Effects("a"))
	})
}

func TestADomainEventFiresOnceWhenItsCommandIsRetried(t *testing.T) {
	r := rig.OnPostgres(t) // SQLite's writers take turns, and never conflict
	opened, tries := heardOf[loanOpened](r), 0
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		err := millrace.Raise(tx, loanOpened("7"))
		if tries++; tries < 3 {
			_, err = tx.ExecContext(ctx, "DO $$ BEGIN RAISE serialization_failure; END $$")
		}
		return err
	}))
	require.Equal(t, 3, tries)
	require.Len(t, opened, 1)
}

func TestAFailingSubscriberIsLoggedAndUndoesNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		millrace.On(r.Client, func(context.Context, loanOpened) error { return errors.New("cache is down") })
		millrace.On(r.Client, func(context.Context, loanOpened) error { panic("cache is gone") })
		last := heardOf[loanOpened](r)
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(millrace.Raise(tx, loanOpened("7")), rig.Applying("kept")(ctx, tx))
		}))
		require.Len(t, last, 1)
		require.Equal(t, []string{"kept"}, r.Effects("a"))
		require.Regexp(t, "(?s)loanOpened.*cache is down.*cache is gone", r.Logs.String())
	})
}

func TestRaiseOnABoundTransactionIsAnError(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		tx, err := r.DB().BeginTx(t.Context(), nil)
		require.NoError(t, err)
		defer tx.Rollback()
		require.ErrorContains(t, millrace.Raise(r.Bind(tx), loanOpened("7")), "use Command")
	})
}
