package database_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// addTenant makes a schema with a table of its own, and a role that may use nothing else.
func addTenant(r *rig.Rig) (role string) {
	role = "tenant_" + strings.ToLower(rand.Text())
	r.Exec("CREATE ROLE " + role + "; CREATE SCHEMA tenant_a; CREATE TABLE tenant_a.notes (author text DEFAULT current_user);" +
		"REVOKE ALL ON SCHEMA public FROM PUBLIC; GRANT USAGE ON SCHEMA tenant_a TO " + role + "; GRANT INSERT ON tenant_a.notes TO " + role)
	r.T.Cleanup(func() {
		db, err := sql.Open("postgres", r.Config.Database.URL)
		require.NoError(r.T, err)
		_, err = db.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
		assert.NoError(r.T, errors.Join(err, db.Close()))
	})
	return role
}

func TestAParkedEventTakesEffectOnceBesideATenantsOwnMillraceTables(t *testing.T) {
	r := rig.OnPostgres(t, rig.RetriedByHand)
	addTenant(r)
	tenant := *r
	tenant.Config.Database.URL += "&search_path=tenant_a"
	require.NoError(t, tenant.Replica().Migrate(t.Context()))
	flawed := rig.FailingOn("1")
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return errors.Join(rig.ExecIn(ctx, tx, "SET LOCAL search_path = tenant_a, public"),
			tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T"}), flawed.Handle(ctx, tx, e))
	}, millrace.HandlerAttempts(1))
	r.Publish(rig.Named("a", "1", "2")...)
	r.Start()
	r.AwaitCount(2, rig.ParkedRows)
	flawed.Set("1", nil)
	r.RetryParked()
	r.Await("the queue to empty, or an effect to repeat", func() bool { return r.Count(rig.ParkedRows) == 0 || r.Count("effects") > 2 })
	require.Equal(t, []string{"1", "2"}, r.Effects("a"))
	require.Equal(t, 2, r.Count("public.millrace_outbox WHERE topic = 'next'"))
	require.Zero(t, r.Count("tenant_a.millrace_outbox"))
}

func TestATenantsSearchPathAndRoleHoldForItsOwnStatementsOnly(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"LOCAL", "SESSION"} {
		t.Run(scope, func(t *testing.T) {
			if scope == "SESSION" {
				rig.NeedsOwnPool(t, "its sessions also serve Millrace's own loops")
			}
			r := rig.OnPostgres(t, rig.RetriedByHand, func(cfg *millrace.Config) { cfg.Database.MaxConnections = 2 })
			observer := r.Replica()
			role := addTenant(observer)
			asTenant := func(ours func(context.Context, *millrace.Tx) error) func(context.Context, *millrace.Tx) error {
				return func(ctx context.Context, tx *millrace.Tx) error {
					return errors.Join(rig.ExecIn(ctx, tx, "SET "+scope+" search_path = tenant_a; SET "+scope+" ROLE "+role),
						ours(ctx, tx), rig.ExecIn(ctx, tx, "INSERT INTO notes DEFAULT VALUES"))
				}
			}
			job := millrace.Durable(r.Client, "mail", func(ctx context.Context, _ int, cp *millrace.Checkpointer[int]) error {
				return r.WithTx(ctx, asTenant(func(ctx context.Context, _ *millrace.Tx) error { return cp.Save(ctx, 7) }))
			}, millrace.JobAttempts(1))
			var mended atomic.Bool
			r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
				if !mended.Load() {
					return rig.ErrBroken
				}
				return asTenant(func(ctx context.Context, tx *millrace.Tx) error {
					_, err := job.Enqueue(ctx, tx, 0)
					return err
				})(ctx, tx)
			}, millrace.HandlerAttempts(1))
			publishing := asTenant(func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, rig.Event("a", "")) })

			require.NoError(t, r.Command(t.Context(), publishing))
			r.Start()
			observer.AwaitCount(1, rig.ParkedHead)
			mended.Store(true)
			r.RetryParked()
			own, err := r.DB().BeginTx(t.Context(), nil)
			require.NoError(t, err)
			require.NoError(t, errors.Join(publishing(t.Context(), r.Bind(own)), own.Commit()))

			observer.AwaitRuns(2, "outcome = 'succeeded' AND checkpoint = '7'")
			require.Equal(t, []string{role + " 6"}, observer.Column("SELECT author || ' ' || count(*) FROM tenant_a.notes GROUP BY author"))
		})
	}
}

func TestATemporaryTableDoesNotSwallowEvents(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(rig.ExecIn(ctx, tx, "CREATE TEMP TABLE millrace_outbox AS SELECT * FROM millrace_outbox"), tx.Publish(ctx, rig.Event("a", "1")))
		}))
		require.Equal(t, 1, r.Replica().Count("millrace_outbox"))
	})
}

func TestACommandSurvivesAUsersDiscardOfPreparedStatements(t *testing.T) {
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Database.MaxConnections = 1 })
	r.Publish(rig.Event("a", "1"))
	r.Exec("DISCARD ALL")
	r.Publish(rig.Event("a", "2"))
	require.Equal(t, 2, r.Count("millrace_outbox"))
}

func TestAHandlerThatEndsItsTransactionParksWithNoEffect(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		statements := []string{"COMMIT", "rollback", "/* tidy */ END TRANSACTION;", "SELECT ';'; COMMIT; BEGIN", "ROLLBACK; BEGIN"}
		inbox := r.FeedLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			_ = rig.Apply(ctx, tx, e)
			_ = rig.ExecIn(ctx, tx, string(e.Payload))
			if rig.Apply(ctx, tx, e) != nil {
				return rig.ErrBroken
			}
			return nil
		})
		for _, statement := range statements {
			require.NoError(t, inbox.Deliver(t.Context(), statement, statement))
		}
		require.Zero(t, r.Count("effects"))
		require.Equal(t, len(statements), r.Count(rig.ParkedHead+" AND last_error LIKE 'the function ran %, but only Millrace may end%'"))
	}, rig.RetriedByHand)
}

func TestACommandMayUseSavepointsButNotCommit(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(rig.ExecIn(ctx, tx, "SAVEPOINT s"), rig.Applying("undone")(ctx, tx), rig.ExecIn(ctx, tx, "ROLLBACK TO s"), rig.Applying("kept")(ctx, tx))
		}))
		require.ErrorContains(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			err := rig.Applying("half")(ctx, tx)
			_ = tx.QueryRowContext(ctx, "COMMIT").Scan()
			return err
		}), "ran COMMIT")
		require.Equal(t, []string{"kept"}, r.Effects("a"))
	})
}

func TestARetryThatCannotRemoveItsParkedRowHasNoEffect(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		flawed := rig.FailingOn("1")
		r.HandleLoans(flawed.Handle, millrace.HandlerAttempts(1))
		r.Publish(rig.Event("a", "1"))
		r.Start()
		r.AwaitCount(1, rig.ParkedHead)
		if r.IsPostgres() {
			r.Exec("CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
			r.Exec("CREATE TRIGGER keep BEFORE DELETE ON millrace_parked FOR EACH ROW EXECUTE FUNCTION keep()")
		} else {
			r.Exec("CREATE TRIGGER keep BEFORE DELETE ON millrace_parked BEGIN SELECT RAISE(IGNORE); END")
		}
		flawed.Set("1", nil)
		r.RetryParked()
		r.Await("the retry", func() bool {
			return r.Count(rig.ParkedHead+" AND last_error LIKE '%changed 0 rows%'")+r.Count("effects") > 0
		})
		require.Zero(t, r.Count("effects"))
	}, rig.RetriedByHand)
}

func TestRunsThatLockTheirOwnRowsHoldUpNoOtherWork(t *testing.T) {
	const slow = 10
	r := rig.OnPostgres(t, rig.RunsOnly, rig.ShortRunLeases, rig.Roomy)
	gate, err := r.Replica().DB().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer gate.Rollback()
	_, err = gate.Exec("SELECT pg_advisory_xact_lock(7)")
	require.NoError(t, err)
	report := millrace.FireAndForget(r.Client, "report", func(ctx context.Context, _ int) error {
		return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			return rig.ExecIn(ctx, tx, "SELECT pg_advisory_xact_lock_shared(7)")
		}, millrace.Isolation(sql.LevelRepeatableRead))
	})
	quick := r.RecordingJob("quick")
	for range slow {
		rig.Enqueue(r, report, 0)
	}
	r.Start()
	r.AwaitRuns(slow, "lease_token IS NOT NULL AND locked_until < now() - interval '1 second'")
	rig.Enqueue(r, quick, "1")
	r.AwaitRuns(1, "kind = 'quick' AND outcome = 'succeeded'")
	require.True(t, ready(r))
	require.NoError(t, gate.Rollback())
	r.AwaitRuns(slow+1, "outcome = 'succeeded'")
	require.Zero(t, r.Count("millrace_runs WHERE crashes + failures > 0"))
}

func TestHandlersKeepToTheirShareOfAPoolThatStatesNoLimit(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.Postgres(t), func(cfg *millrace.Config) { cfg.Database.MaxConnections, cfg.Inbox.Timeout = 4, time.Hour })
	db, err := sql.Open("postgres", r.Config.Database.URL)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	var inside, most atomic.Int32
	inbox := r.Replica(millrace.WithDB(db)).FeedLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		defer inside.Add(-1)
		if n := inside.Add(1); n > 2 {
			most.Store(n)
		}
		return rig.ExecIn(ctx, tx, "SELECT pg_sleep(0.1)")
	})
	delivered := make(chan error)
	for _, key := range strings.Split("abcdefgh", "") {
		go func() { delivered <- inbox.Deliver(t.Context(), key, key) }()
	}
	for range 8 {
		require.NoError(t, rig.Receive(t, delivered))
	}
	require.Zero(t, most.Load(), "handlers at once")
}
