package sqlc

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/millracepgx"
)

func running(t *testing.T) *Lending {
	t.Helper()
	pool, err := pgxpool.New(t.Context(), dbtest.Postgres(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	schema, err := os.ReadFile("schema.sql")
	require.NoError(t, err)
	_, err = pool.Exec(t.Context(), string(schema))
	require.NoError(t, err)

	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Kafka.Brokers = "lending", kafkatest.Fake(t, broker.Options{}).Addrs()
	cfg.Kafka.CreateTopics = millrace.TopicLayout{Partitions: 1, Replicas: 1}
	cfg.Runs.Poll = time.Hour // so only Wake starts a run
	client, err := millrace.Open(t.Context(), cfg, millracepgx.WithPool(pool), millrace.WithLogger(slog.New(slog.NewTextHandler(t.Output(), nil))))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	require.NoError(t, client.Migrate(t.Context()))
	lending, err := New(pool, client)
	require.NoError(t, err)

	ended := make(chan error, 1)
	go func() { ended <- client.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	return lending
}

func TestGeneratedQueriesShareTheirTransactionsWithEventsAndRuns(t *testing.T) {
	lending, ctx := running(t), t.Context()
	await := func(query string, want ...string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			rows, _ := lending.pool.Query(ctx, query)
			got, err := pgx.CollectRows(rows, pgx.RowTo[string])
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		}, 30*time.Second, 10*time.Millisecond, query)
	}
	const instalments = "SELECT concat_ws(' ', month, cents, cancelled) FROM instalments ORDER BY month"

	require.ErrorContains(t, lending.Open(ctx, Loan{ID: strings.Repeat("k", 1025), Cents: 7, Instalments: []int64{7}}), "Key")
	require.NoError(t, lending.Open(ctx, Loan{ID: "loan-1", Cents: 100, Instalments: []int64{60, 40}}))
	await("SELECT id FROM loans", "loan-1")
	await(instalments, "1 60 f", "2 40 f")
	await("SELECT account || ' ' || cents FROM entries ORDER BY 1", "cash -100", "receivable 100")

	require.NoError(t, lending.Close(ctx, "loan-1"))
	require.ErrorIs(t, lending.Close(ctx, "loan-1"), pgx.ErrNoRows)
	await(instalments, "1 60 t", "2 40 t")
	await("SELECT outcome FROM millrace_runs", "succeeded")
}
