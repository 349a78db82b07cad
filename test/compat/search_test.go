package compat_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAMigrationLeavesTheSearchIndexesOfALargeOutboxForLater(t *testing.T) {
	t.Parallel()
	const indexes = "pg_indexes WHERE indexname IN ('millrace_outbox_key', 'millrace_outbox_id', 'millrace_runs_key')"
	stored, err := os.ReadFile("../../testdata/stored/schema-4.sql")
	require.NoError(t, err)
	r := &rig.Rig{T: t, Config: millrace.DefaultConfig(), Logs: &rig.LogBuffer{}}
	r.Config.Service, r.Config.Database.URL = "lending", dbtest.Postgres(t)
	r.Replica().Exec(string(stored))
	r = r.Replica()
	r.Exec("INSERT INTO millrace_outbox (topic, type, payload, sent_at) SELECT 'loans', 'T', repeat('x', 1700)::bytea, now() FROM generate_series(1, 17000)")

	require.NoError(t, r.Migrate(t.Context()))
	require.Zero(t, r.Count(indexes))
	require.NoError(t, r.Operator().Store.BuildSearchIndexes(t.Context()))
	require.Equal(t, 3, r.Count(indexes))
}
