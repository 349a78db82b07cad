package rig

import (
	"os"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// pgxVariable, if set to a size, puts every rig's client on PostgreSQL on a native pgx pool of that size.
const pgxVariable = "MILLRACE_TEST_PGX"

func onPgx() bool { return os.Getenv(pgxVariable) != "" }

// NeedsOwnPool skips a test of what Millrace does only with connections that it dials itself, if this run is on pgx.
func NeedsOwnPool(t *testing.T, why string) {
	t.Helper()
	if onPgx() {
		t.Skip("not on a lent pool: " + why)
	}
}

// Roomy is for a test that holds many transactions open, however small this run's pgx pools are.
func Roomy(cfg *millrace.Config) { cfg.Database.MaxConnections++ }

// Pool returns a pgx pool on the rig's database, which is closed after the test.
func (r *Rig) Pool(size int, tunings ...func(*pgxpool.Config)) *pgxpool.Pool {
	r.T.Helper()
	cfg, err := pgxpool.ParseConfig(r.Config.Database.URL)
	require.NoError(r.T, err)
	cfg.MaxConns = int32(size)
	// The tests behind PgBouncer try lib/pq in two modes, for which pgx has two of its own.
	if binary, pooled := cfg.ConnConfig.RuntimeParams["binary_parameters"]; pooled {
		delete(cfg.ConnConfig.RuntimeParams, "binary_parameters")
		cfg.ConnConfig.DefaultQueryExecMode = map[string]pgx.QueryExecMode{"yes": pgx.QueryExecModeExec, "no": pgx.QueryExecModeSimpleProtocol}[binary]
	}
	for _, tune := range tunings {
		tune(cfg)
	}
	pool, err := pgxpool.NewWithConfig(r.T.Context(), cfg)
	require.NoError(r.T, err)
	r.T.Cleanup(pool.Close)
	return pool
}

// driver is the option, if any, that this run asks for.
func (r *Rig) driver() []millrace.Option {
	if !onPgx() || !r.IsPostgres() {
		return nil
	}
	size, err := strconv.Atoi(os.Getenv(pgxVariable))
	require.NoError(r.T, err, pgxVariable)
	if r.Config.Database.MaxConnections != millrace.DefaultConfig().Database.MaxConnections { // the test is about that size
		size = max(2, r.Config.Database.MaxConnections)
	}
	return []millrace.Option{millracepgx.WithPool(r.Pool(size))}
}
