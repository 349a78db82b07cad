package millrace_test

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
)

func run(ctx context.Context, tx *millrace.Tx, query string) error {
	_, err := tx.ExecContext(ctx, query)
	return err
}

// addTenant makes a schema with a table of its own, and a role that may use nothing else.
func (r *rig) addTenant() (role string) {
	role = "tenant_" + strings.ToLower(rand.Text())
	r.exec("CREATE ROLE " + role + "; CREATE SCHEMA tenant_a; CREATE TABLE tenant_a.notes (author text DEFAULT current_user);" +
		"REVOKE ALL ON SCHEMA public FROM PUBLIC; GRANT USAGE ON SCHEMA tenant_a TO " + role + "; GRANT INSERT ON tenant_a.notes TO " + role)
	r.t.Cleanup(func() {
		db, err := sql.Open("postgres", r.cfg.Database.URL)
		require.NoError(r.t, err)
		_, err = db.Exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
		assert.NoError(r.t, errors.Join(err, db.Close()))
	})
	return role
}

func TestAParkedEventTakesEffectOnceBesideATenantsOwnMillraceTables(t *testing.T) {
	r := onPostgres(t, retriedByHand)
	r.addTenant()
	tenant := *r
	tenant.cfg.Database.URL += "&search_path=tenant_a"
	require.NoError(t, tenant.replica().Migrate(t.Context()))
	flawed := failingOn("1")
	r.handle(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return errors.Join(run(ctx, tx, "SET LOCAL search_path = tenant_a, public"),
			tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T"}), flawed.handle(ctx, tx, e))
	}, millrace.HandlerAttempts(1))
	r.publish(named("a", "1", "2")...)
	r.start()
	r.awaitCount(2, parkedRows)
	flawed.set("1", nil)
	r.retryParked()
	r.await("the queue to empty, or an effect to repeat", func() bool { return r.count(parkedRows) == 0 || r.count("effects") > 2 })
	require.Equal(t, []string{"1", "2"}, r.effects("a"))
	require.Equal(t, 2, r.count("public.millrace_outbox WHERE topic = 'next'"))
	require.Zero(t, r.count("tenant_a.millrace_outbox"))
}

func TestATenantsSearchPathAndRoleHoldForItsOwnStatementsOnly(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"LOCAL", "SESSION"} {
		t.Run(scope, func(t *testing.T) {
			r := onPostgres(t, retriedByHand, func(cfg *millrace.Config) { cfg.Database.MaxConnections = 2 })
			observer := r.replica()
			role := observer.addTenant()
			asTenant := func(ours func(context.Context, *millrace.Tx) error) func(context.Context, *millrace.Tx) error {
				return func(ctx context.Context, tx *millrace.Tx) error {
					return errors.Join(run(ctx, tx, "SET "+scope+" search_path = tenant_a; SET "+scope+" ROLE "+role),
						ours(ctx, tx), run(ctx, tx, "INSERT INTO notes DEFAULT VALUES"))
				}
			}
			job := millrace.Durable(r.Client, "mail", func(ctx context.Context, _ int, cp *millrace.Checkpointer[int]) error {
				return r.WithTx(ctx, asTenant(func(ctx context.Context, _ *millrace.Tx) error { return cp.Save(ctx, 7) }))
			}, millrace.JobAttempts(1))
			var mended atomic.Bool
			r.handle(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
				if !mended.Load() {
					return errBroken
				}
				return asTenant(func(ctx context.Context, tx *millrace.Tx) error {
					_, err := job.Enqueue(ctx, tx, 0)
					return err
				})(ctx, tx)
			}, millrace.HandlerAttempts(1))
			publishing := asTenant(func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, event("a", "")) })

			require.NoError(t, r.Command(t.Context(), publishing))
			r.start()
			observer.awaitCount(1, parkedHead)
			mended.Store(true)
			r.retryParked()
			own, err := r.DB().BeginTx(t.Context(), nil)
			require.NoError(t, err)
			require.NoError(t, errors.Join(publishing(t.Context(), r.Bind(own)), own.Commit()))

			observer.awaitRuns(2, "outcome = 'succeeded' AND checkpoint = '7'")
			require.Equal(t, []string{role + " 6"}, observer.column("SELECT author || ' ' || count(*) FROM tenant_a.notes GROUP BY author"))
		})
	}
}

func TestATemporaryTableDoesNotSwallowEvents(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(run(ctx, tx, "CREATE TEMP TABLE millrace_outbox AS SELECT * FROM millrace_outbox"), tx.Publish(ctx, event("a", "1")))
		}))
		require.Equal(t, 1, r.replica().count("millrace_outbox"))
	})
}

func TestACommandSurvivesAUsersDiscardOfPreparedStatements(t *testing.T) {
	r := onPostgres(t, func(cfg *millrace.Config) { cfg.Database.MaxConnections = 1 })
	r.publish(event("a", "1"))
	r.exec("DISCARD ALL")
	r.publish(event("a", "2"))
	require.Equal(t, 2, r.count("millrace_outbox"))
}

func TestAHandlerThatEndsItsTransactionParksWithNoEffect(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		statements := []string{"COMMIT", "rollback", "/* tidy */ END TRANSACTION;", "SELECT ';'; COMMIT; BEGIN", "ROLLBACK; BEGIN"}
		inbox := r.Inbox("ledger", loans)(asWatermillHandler(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			_ = apply(ctx, tx, e)
			_ = run(ctx, tx, string(e.Payload))
			if apply(ctx, tx, e) != nil {
				return errBroken
			}
			return nil
		}))
		for _, statement := range statements {
			require.NoError(t, deliverTo(t.Context(), inbox, statement, statement))
		}
		require.Zero(t, r.count("effects"))
		require.Equal(t, len(statements), r.count(parkedHead+" AND last_error LIKE 'the function ran %, but only Millrace may end%'"))
	}, retriedByHand)
}

func TestACommandMayUseSavepointsButNotCommit(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(run(ctx, tx, "SAVEPOINT s"), applying("undone")(ctx, tx), run(ctx, tx, "ROLLBACK TO s"), applying("kept")(ctx, tx))
		}))
		require.ErrorContains(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			err := applying("half")(ctx, tx)
			_ = tx.QueryRowContext(ctx, "COMMIT").Scan()
			return err
		}), "ran COMMIT")
		require.Equal(t, []string{"kept"}, r.effects("a"))
	})
}

func TestARetryThatCannotRemoveItsParkedRowHasNoEffect(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		flawed := failingOn("1")
		r.handle(flawed.handle, millrace.HandlerAttempts(1))
		r.publish(event("a", "1"))
		r.start()
		r.awaitCount(1, parkedHead)
		if r.postgres() {
			r.exec("CREATE RULE keep AS ON DELETE TO millrace_parked DO INSTEAD NOTHING")
		} else {
			r.exec("CREATE TRIGGER keep BEFORE DELETE ON millrace_parked BEGIN SELECT RAISE(IGNORE); END")
		}
		flawed.set("1", nil)
		r.retryParked()
		r.await("the retry", func() bool {
			return r.count(parkedHead+" AND last_error LIKE '%changed 0 rows%'")+r.count("effects") > 0
		})
		require.Zero(t, r.count("effects"))
	}, retriedByHand)
}

func TestRunsThatLockTheirOwnRowsHoldUpNoOtherWork(t *testing.T) {
	const slow = 10
	r := onPostgres(t, runsOnly, shortRunLeases)
	gate, err := r.replica().DB().BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer gate.Rollback()
	_, err = gate.Exec("SELECT pg_advisory_xact_lock(7)")
	require.NoError(t, err)
	report := millrace.FireAndForget(r.Client, "report", func(ctx context.Context, _ int) error {
		return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			return run(ctx, tx, "SELECT pg_advisory_xact_lock_shared(7)")
		}, millrace.Isolation(sql.LevelRepeatableRead))
	})
	quick := r.recordingJob("quick")
	for range slow {
		enqueue(r, report, 0)
	}
	r.start()
	r.awaitRuns(slow, "lease_token IS NOT NULL AND locked_until < now() - interval '1 second'")
	enqueue(r, quick, "1")
	r.awaitRuns(1, "kind = 'quick' AND outcome = 'succeeded'")
	require.True(t, r.ready())
	require.NoError(t, gate.Rollback())
	r.awaitRuns(slow+1, "outcome = 'succeeded'")
	require.Zero(t, r.count("millrace_runs WHERE crashes + failures > 0"))
}

func TestHandlersKeepToTheirShareOfAPoolThatStatesNoLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.Postgres(t), func(cfg *millrace.Config) { cfg.Database.MaxConnections, cfg.Inbox.Timeout = 4, time.Hour })
	db, err := sql.Open("postgres", r.cfg.Database.URL)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	var inside, most atomic.Int32
	inbox := r.replica(millrace.WithDB(db)).Inbox("ledger", loans)(asWatermillHandler(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		defer inside.Add(-1)
		if n := inside.Add(1); n > 2 {
			most.Store(n)
		}
		return run(ctx, tx, "SELECT pg_sleep(0.1)")
	}))
	delivered := make(chan error)
	for _, key := range strings.Split("abcdefgh", "") {
		go func() { delivered <- deliverTo(t.Context(), inbox, key, key) }()
	}
	for range 8 {
		require.NoError(t, receive(t, delivered))
	}
	require.Zero(t, most.Load(), "handlers at once")
}
