package database_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestACommandInsideATransactionIsAnError(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		err := r.Command(t.Context(), func(ctx context.Context, _ *millrace.Tx) error {
			return r.Command(ctx, func(context.Context, *millrace.Tx) error { return nil })
		})
		require.ErrorContains(t, err, "TxFrom")
	})
}

func TestACommandRunsAgainAfterASerializationFailure(t *testing.T) {
	r := rig.OnPostgres(t)
	r.Publish(rig.Event("a", "1"))
	calls := 0
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		require.NoError(t, rig.Apply(ctx, tx, rig.Event("a", "3"))) // takes the snapshot
		if calls++; calls == 1 {
			r.Publish(rig.Event("a", "2"))
		}
		return tx.Publish(ctx, rig.Event("a", "3"))
	}, millrace.Isolation(sql.LevelRepeatableRead)))
	require.Equal(t, 2, calls)
	require.Equal(t, []string{"3"}, r.Effects("a"))
	require.Equal(t, []string{"1", "2", "3"}, r.Column("SELECT payload FROM millrace_outbox ORDER BY position"))
}

func TestACommandThatAlwaysConflictsGivesUp(t *testing.T) {
	r := rig.OnPostgres(t)
	err := r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		_, err := tx.ExecContext(ctx, "DO $$ BEGIN RAISE deadlock_detected; END $$")
		return err
	})
	require.ErrorContains(t, err, "10 times")
}

func TestACommitWithNoAnswerSaysSo(t *testing.T) {
	r := rig.OnPostgres(t)
	r.Exec(`CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10); RETURN NULL; END $$`)
	r.Exec("CREATE CONSTRAINT TRIGGER die AFTER INSERT ON effects DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die()")
	err := r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return rig.Apply(ctx, tx, rig.Event("a", "1")) })
	require.ErrorIs(t, err, millrace.ErrCommitUnknown)
}

func TestATransactionThatSQLiteRolledBackRefusesFurtherWork(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.SQLite(t))
	err := r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		require.NoError(t, rig.Apply(ctx, tx, rig.Event("a", "1")))
		brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_, err := tx.ExecContext(brief, `WITH RECURSIVE endless (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM endless)
			INSERT INTO effects SELECT max(n), '', '' FROM endless`)
		require.Error(t, err)
		require.Error(t, tx.Publish(ctx, rig.Event("a", "1")))
		return nil
	})
	require.Error(t, err)
	require.Zero(t, r.Count("effects")+r.Count("millrace_outbox"))
}
