package millracepgx_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracepgx"
)

func TestMain(m *testing.M) { rig.Main(m) }

const addEffect = "INSERT INTO effects SELECT count(*), 'a', $1 FROM effects"

// onPool returns a service on a pool of four connections, whose loops wake only when they are told to.
func onPool(t *testing.T, opts ...millrace.Option) (*rig.Rig, *pgxpool.Pool) {
	r := rig.OnPostgres(t, rig.RetriedByHand, func(cfg *millrace.Config) { cfg.Forwarder.Poll, cfg.Runs.Poll = time.Hour, time.Hour })
	pool := r.Pool(4)
	r.Config.Database.URL = ""
	return r.Replica(append(opts, millracepgx.WithPool(pool))...), pool
}

// writeEveryWay adds three effects, and reads them back.
func writeEveryWay(ctx context.Context, db millracepgx.Querier, value string) error {
	if _, err := db.Exec(ctx, addEffect, value); err != nil {
		return err
	}
	var batch pgx.Batch
	batch.Queue(addEffect, value)
	if err := db.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	var n int
	if err := db.QueryRow(ctx, "SELECT count(*) FROM effects").Scan(&n); err != nil {
		return err
	} else if _, err := db.CopyFrom(ctx, pgx.Identifier{"effects"}, []string{"n", "aggregate", "value"}, pgx.CopyFromRows([][]any{{n, "a", value}})); err != nil {
		return err
	}
	rows, _ := db.Query(ctx, "SELECT value FROM effects WHERE value = $1", value)
	if read, err := pgx.CollectRows(rows, pgx.RowToStructByName[struct{ Value string }]); err != nil || len(read) != 3 {
		return errors.Join(err, errors.New("the transaction does not see its own rows"))
	}
	return nil
}

func TestNativeWritesCommitOrVanishWithTheirCommandHandlerOrRun(t *testing.T) {
	r, pool := onPool(t)
	job := millrace.FireAndForget(r.Client, "note", func(ctx context.Context, _ int) error {
		return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			return writeEveryWay(ctx, millracepgx.Native(tx), "run")
		})
	})
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		_, err := job.Enqueue(ctx, tx, 0)
		return errors.Join(err, writeEveryWay(ctx, millracepgx.Native(tx), "handler"))
	})
	command := func(outcome error) error {
		return r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(writeEveryWay(ctx, millracepgx.Native(tx), "command"), tx.Publish(ctx, rig.Event("a", "1")), outcome)
		})
	}
	require.ErrorIs(t, command(rig.ErrBroken), rig.ErrBroken)
	require.EqualValues(t, 1, pool.Stat().NewConnsCount(), "a rollback costs no connection")
	require.NoError(t, command(nil))
	r.Start()
	r.AwaitRuns(1, "outcome = 'succeeded'")
	require.Equal(t, []string{"command", "command", "command", "handler", "handler", "handler", "run", "run", "run"}, r.Effects("a"))
}

func TestAPgxTransactionOfTheUsersCarriesItsTraceAndWakesAnotherProcess(t *testing.T) {
	traces := sdktrace.NewTracerProvider()
	worker, pool := onPool(t, millrace.WithTracerProvider(traces))
	seen := make(chan string, 2)
	see := func(ctx context.Context) error {
		seen <- millrace.CorrelationID(ctx) + " " + trace.SpanContextFromContext(ctx).TraceID().String()
		return nil
	}
	worker.HandleLoans(func(ctx context.Context, _ *millrace.Tx, _ millrace.Event) error { return see(ctx) })
	job := millrace.FireAndForget(worker.Client, "note", func(ctx context.Context, _ int) error { return see(ctx) })
	worker.Start()
	worker.AwaitCount(1, "pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'")
	worker.AwaitCount(1, "millrace_replicas WHERE state = 'consuming'") // by now the loops have had their first look

	producer := worker.Replica(millracepgx.WithPool(pool))
	ctx, span := traces.Tracer("test").Start(millrace.WithCorrelationID(t.Context(), "order-7"), "checkout")
	defer span.End()
	for _, outcome := range []error{rig.ErrBroken, nil} {
		require.ErrorIs(t, pgx.BeginFunc(ctx, pool, func(own pgx.Tx) error {
			tx := millracepgx.Bind(producer.Client, own)
			_, err := job.Enqueue(ctx, tx, 0, millrace.UniqueKey("once"))
			require.NoError(t, errors.Join(err, writeEveryWay(ctx, millracepgx.Native(tx), "own"), tx.Publish(ctx, rig.Event("a", "1"))))
			return outcome
		}), outcome)
	}
	producer.Wake()
	want := "order-7 " + span.SpanContext().TraceID().String()
	require.Equal(t, []string{want, want}, []string{rig.Receive(t, seen), rig.Receive(t, seen)})
	require.Equal(t, [3]int{1, 1, 3}, [3]int{worker.Count("millrace_outbox"), worker.Count("millrace_runs"), worker.Count("effects")})
}

func TestATransactionOfTheWrongKindSaysWhatToUse(t *testing.T) {
	r, ctx := rig.OnPostgres(t), t.Context()
	require.NoError(t, pgx.BeginFunc(ctx, r.Pool(2), func(own pgx.Tx) error {
		tx := millracepgx.Bind(r.Client, own)
		_, execErr := tx.ExecContext(ctx, "SELECT 1")
		_, queryErr := tx.QueryContext(ctx, "SELECT 1")     //nolint:sqlclosecheck // there are none
		_, prepareErr := tx.PrepareContext(ctx, "SELECT 1") //nolint:sqlclosecheck // as above
		for _, err := range []error{execErr, queryErr, prepareErr, tx.QueryRowContext(ctx, "SELECT 1").Scan(new(int))} {
			require.ErrorContains(t, err, "on the pgx.Tx")
		}
		require.ErrorContains(t, millracepgx.Bind(rig.New(t, dbtest.SQLite(t)).Client, own).Publish(ctx, rig.Event("a", "1")), "client is on SQLite")
		return tx.Publish(ctx, rig.Event("a", "1"))
	}))
	require.Equal(t, 1, r.Count("millrace_outbox"), "a client on lib/pq can bind too, and a refusal fails nothing")

	onSQLite := rig.New(t, dbtest.SQLite(t))
	require.NoError(t, onSQLite.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		db := millracepgx.Native(tx)
		_, execErr := db.Exec(ctx, "SELECT 1")
		rows, _ := db.Query(ctx, "SELECT 1")
		_, queryErr := pgx.CollectRows(rows, pgx.RowTo[int])
		_, copyErr := db.CopyFrom(ctx, nil, nil, nil)
		for _, err := range []error{execErr, queryErr, copyErr, db.QueryRow(ctx, "SELECT 1").Scan(), db.SendBatch(ctx, &pgx.Batch{}).Close()} {
			require.ErrorContains(t, err, "millracepgx.WithPool")
		}
		return nil
	}))
	for _, pool := range []*pgxpool.Pool{nil, r.Pool(1)} {
		_, err := millrace.Open(ctx, r.Config, millracepgx.WithPool(pool))
		require.ErrorContains(t, err, "WithPool")
	}
}

func TestNativeCannotEndItsTransaction(t *testing.T) {
	r, _ := onPool(t)
	var batch pgx.Batch
	batch.Queue("SELECT 1")
	batch.Queue("COMMIT")
	for _, end := range []func(context.Context, millracepgx.Querier){
		func(ctx context.Context, db millracepgx.Querier) { _, _ = db.Exec(ctx, "commit") },
		func(ctx context.Context, db millracepgx.Querier) { _ = db.QueryRow(ctx, "END").Scan() },
		func(ctx context.Context, db millracepgx.Querier) { _ = db.SendBatch(ctx, &batch).Close() },
	} {
		require.ErrorContains(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			require.NoError(t, writeEveryWay(ctx, millracepgx.Native(tx), "early"))
			end(ctx, millracepgx.Native(tx))
			return nil
		}), "only Millrace may end")
	}
	require.Empty(t, r.Effects("a"))
}

func TestNativeWritesNothingOnceItsTransactionHasEnded(t *testing.T) {
	r, pool := onPool(t)
	var kept millracepgx.Querier
	require.NoError(t, r.Command(t.Context(), func(_ context.Context, tx *millrace.Tx) error {
		kept = millracepgx.Native(tx)
		return nil
	}))
	require.ErrorIs(t, writeEveryWay(t.Context(), kept, "late"), pgx.ErrTxClosed)

	// The rollback comes from another goroutine, at any point of a function that ignores its context.
	for n := range 40 {
		ctx, cancel := context.WithCancel(t.Context())
		require.Error(t, r.Command(ctx, func(_ context.Context, tx *millrace.Tx) error {
			time.AfterFunc(time.Duration(n)*100*time.Microsecond, cancel)
			for {
				if err := writeEveryWay(t.Context(), millracepgx.Native(tx), time.Now().String()); err != nil {
					return err
				}
			}
		}))
		cancel()
	}
	r.Await("every connection to be given back", func() bool { return pool.Stat().AcquiredConns() == 0 })
	require.Empty(t, r.Effects("a"))
}

func TestRowsThatAreLeftOpenFailTheirOwnTransactionOnly(t *testing.T) {
	r, _ := onPool(t)
	for range 5 { // more than the pool has
		require.ErrorContains(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			require.NoError(t, tx.Publish(ctx, rig.Event("a", "1")))
			_, err := millracepgx.Native(tx).Query(ctx, "SELECT generate_series(1, 10)") //nolint:sqlclosecheck // that is the mistake
			return err
		}), "still has rows or a batch open")
	}
	require.Zero(t, r.Count("millrace_outbox"))
}

func TestAHandlerThatSwallowsAFailedStatementParksItsEvent(t *testing.T) {
	r, _ := onPool(t)
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		_, _ = millracepgx.Native(tx).Exec(ctx, "SELECT 1/0")
		return nil
	}, millrace.HandlerAttempts(2))
	r.Start()
	r.Publish(rig.Event("a", "1"))
	r.AwaitCount(1, rig.ParkedHead+" AND last_error LIKE '%rollback%'")
}

func TestANativeStatementThatPassesItsOwnDeadlineIsTheHandlersFailure(t *testing.T) {
	r, _ := onPool(t)
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		require.Error(t, millracepgx.Native(tx).QueryRow(ctx, "SELECT pg_sleep(5)").Scan(nil))
		return rig.ErrBroken
	}, millrace.HandlerAttempts(2))
	r.Start()
	r.Publish(rig.Event("a", "1"))
	r.AwaitCount(1, rig.ParkedHead)
	require.NotContains(t, r.Logs.String(), "cannot use the database")
}

func TestTheContextOfAFinishedTransactionCutsNoConnection(t *testing.T) {
	r, _ := onPool(t)
	held, err := r.DB().Conn(t.Context())
	require.NoError(t, err)
	defer held.Close()
	ctx, cancel := context.WithCancel(t.Context())
	tx, err := held.BeginTx(ctx, nil)
	require.NoError(t, err)
	require.NoError(t, tx.Commit())
	cancel()
	_, err = held.ExecContext(t.Context(), "SELECT pg_sleep(1.3)") // past the grace of a rollback
	require.NoError(t, err)
}
