package millracetest_test

import (
	"context"
	"database/sql"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/millracepgx"
	"github.com/millrace/millrace/millracetest"
)

func newPool(t *testing.T, url string) *pgxpool.Pool {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func count(t *testing.T, pool *pgxpool.Pool, from string) (n int) {
	t.Helper()
	require.NoError(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func TestServicesOnOnePoolStayApartAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	pool := newPool(t, url)
	cfg := millrace.DefaultConfig()
	cfg.Service = "loans"
	developers, err := millrace.Open(t.Context(), cfg, millracepgx.WithPool(pool))
	require.NoError(t, err)
	require.NoError(t, developers.Migrate(t.Context()))
	require.NoError(t, developers.Close())
	tables := count(t, pool, "pg_tables")

	t.Run("together", func(t *testing.T) {
		for _, key := range []string{"loan-1", "loan-2"} {
			t.Run(key, func(t *testing.T) {
				t.Parallel()
				s := millracetest.New(t, millracetest.Postgres(url), millracetest.With(millracepgx.WithPool(pool)), millracetest.Twice())
				_, err := s.DB().ExecContext(t.Context(), "CREATE TABLE bills (loan text PRIMARY KEY)")
				require.NoError(t, err)
				require.NoError(t, s.Handle("billing", "loans", func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
					_, err := millracepgx.Native(tx).Exec(ctx, "INSERT INTO bills VALUES ($1)", e.Key)
					return err
				}))
				var runs atomic.Int64
				enqueue(t, s, millrace.FireAndForget(s.Client, "mail", func(context.Context, string) error {
					runs.Add(1)
					return nil
				}), millrace.StartAfter(time.Hour))
				publish(t, s, event("loans", key))
				s.Advance(time.Hour)
				s.Settle()
				s.RequirePublished("loans", millrace.Event{Key: key})
				var billed string
				require.NoError(t, s.DB().QueryRowContext(t.Context(), "SELECT string_agg(loan, ',') FROM bills").Scan(&billed))
				require.Equal(t, key, billed)
				require.EqualValues(t, 2, runs.Load())
			})
		}
	})
	require.Equal(t, tables, count(t, pool, "pg_tables"))
	require.Zero(t, count(t, pool, "millrace_outbox"))
}

func TestAPoolOnTheTestsSchemaSharesItsTables(t *testing.T) {
	t.Parallel()
	url := millracetest.Schema(t, dbtest.Postgres(t))
	pool := newPool(t, url)
	s := millracetest.New(t, millracetest.Postgres(url), millracetest.With(millracepgx.WithPool(pool)))

	require.NoError(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		return millracepgx.Bind(s.Client, tx).Publish(t.Context(), event("loans", "loan-1"))
	}))
	s.Settle()
	require.Equal(t, 1, count(t, pool, "millrace_outbox WHERE sent_at IS NOT NULL"))
}

func TestNewRefusesWhatWouldBreakTheHarness(t *testing.T) {
	t.Parallel()
	url := dbtest.Postgres(t)
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	defer db.Close()
	for want, opts := range map[string][]millracetest.Option{
		"cannot take WithTransport": {millracetest.With(millrace.WithTransport(nil, nil))},
		"give Postgres(url) too":    {millracetest.With(millrace.WithDB(db))},
		`on the schema "public"`:    {millracetest.With(millrace.WithDB(db)), millracetest.Postgres(url)},
		"WithPool was given nil":    {millracetest.With(millracepgx.WithPool(nil)), millracetest.Postgres(url)},
		"URL is empty":              {millracetest.Postgres("")},
		"URL is not of the form":    {millracetest.Postgres("sqlite:test.db")},
	} {
		w := &watched{T: t}
		require.Contains(t, w.failureOf(func() { millracetest.New(w, opts...) }), want)
	}
}
