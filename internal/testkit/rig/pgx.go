package rig

import (
	"os"
	"strconv"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/millracepgx"
)

// pgxVariable, if set to a size, puts every rig's client on PostgreSQL on a native pgx pool of that size.
const pgxVariable = "MILLRACE_TEST_PGX"

// OnPgx reports whether the rigs of this run are on pgx.
func OnPgx() bool { return os.Getenv(pgxVariable) != "" }

// Pool returns a pgx pool on the rig's database, which is closed after the test.
func (r *Rig) Pool(size int, tunings ...func(*pgxpool.Config)) *pgxpool.Pool {
	r.T.Helper()
	cfg, err := pgxpool.ParseConfig(r.Config.Database.URL)
	require.NoError(r.T, err)
	cfg.MaxConns = int32(size)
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
	if !OnPgx() || !r.IsPostgres() {
		return nil
	}
	size, err := strconv.Atoi(os.Getenv(pgxVariable))
	require.NoError(r.T, err, pgxVariable)
	if r.Config.Database.MaxConnections != millrace.DefaultConfig().Database.MaxConnections { // the test is about that size
		size = max(2, r.Config.Database.MaxConnections)
	}
	return []millrace.Option{millracepgx.WithPool(r.Pool(size))}
}
