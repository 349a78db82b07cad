package dbtest

import (
	"database/sql"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func open(t *testing.T, url string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	db.SetMaxIdleConns(0)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func query(t *testing.T, db *sql.DB, statement string) string {
	t.Helper()
	var value string
	require.NoError(t, db.QueryRowContext(t.Context(), statement).Scan(&value))
	return value
}

func TestEachDatabaseIsEmptyAndDroppedAfterItsTest(t *testing.T) {
	urls := make([]string, 2)
	for i := range urls {
		t.Run("create the same table", func(t *testing.T) {
			urls[i] = Postgres(t)
			require.NoError(t, execute(t.Context(), urls[i], "CREATE TABLE loans (id int)"))
		})
	}
	require.ErrorContains(t, open(t, urls[0]).PingContext(t.Context()), "does not exist")
}

func TestEachRunsOnBothDatabases(t *testing.T) {
	urls := map[string]string{}
	Each(t, func(t *testing.T, url string) { urls[t.Name()] = url })
	require.Regexp(t, `^postgres(ql)?://`, urls[t.Name()+"/postgres"])
	require.Regexp(t, `^sqlite:/.*\.db$`, urls[t.Name()+"/sqlite"])
}

func TestServerKeepsItsPortAndCommitsThroughACrash(t *testing.T) {
	server, err := Start(Options{Durable: true, Settings: map[string]string{"cluster_name": `it's \ours`}})
	require.NoError(t, err)
	url, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	db := open(t, url)
	require.Equal(t, `it's \ours`, query(t, db, "SHOW cluster_name"))
	require.Equal(t, "on", query(t, db, "SHOW fsync"))
	require.NoError(t, execute(t.Context(), url, `
		CREATE TABLE logged AS SELECT 1;
		CREATE UNLOGGED TABLE unlogged AS SELECT 1`))

	require.NoError(t, server.Restart())
	require.Equal(t, "1", query(t, db, "SELECT count(*) FROM unlogged"), "a clean stop keeps unlogged tables")

	require.NoError(t, server.Crash())
	require.Error(t, db.PingContext(t.Context()))
	require.NoError(t, server.Restart())
	require.Equal(t, "1", query(t, db, "SELECT count(*) FROM logged"))
	require.Equal(t, "0", query(t, db, "SELECT count(*) FROM unlogged"), "crash recovery empties unlogged tables")

	require.NoError(t, server.Close())
	require.Error(t, db.PingContext(t.Context()))
	_, err = os.Stat(server.sandbox.dir)
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestWrongBinariesDirectoryIsNamed(t *testing.T) {
	t.Setenv(binariesVariable, t.TempDir())
	_, err := Start(Options{})
	require.ErrorContains(t, err, binariesVariable)
}

func TestCommitsSurviveOneFailoverAfterAnother(t *testing.T) {
	primary, err := Start(Options{})
	require.NoError(t, err)
	require.NoError(t, execute(t.Context(), primary.URL(), "CREATE TABLE loans (id int)"))
	for _, want := range []string{"1", "2"} {
		standby, err := primary.AddStandby(t.Context())
		require.NoError(t, err)
		require.Equal(t, "sync", query(t, open(t, primary.URL()), "SELECT sync_state FROM pg_stat_replication"))
		require.NoError(t, execute(t.Context(), primary.URL(), "INSERT INTO loans VALUES (1)"))
		require.NoError(t, primary.Crash())
		require.NoError(t, primary.Close())
		require.NoError(t, standby.Promote(t.Context()))
		primary = standby
		require.Equal(t, want, query(t, open(t, primary.URL()), "SELECT count(*) FROM loans"))
	}
	require.NoError(t, execute(t.Context(), primary.URL(), "DROP TABLE loans"))
	require.NoError(t, primary.Close())
}

func TestAPrimaryAndItsStandbyTradePlacesAndBack(t *testing.T) {
	primary, err := Start(Options{})
	require.NoError(t, err)
	standby, err := primary.AddStandby(t.Context())
	require.NoError(t, err)
	defer func() { require.NoError(t, errors.Join(primary.Close(), standby.Close())) }()
	require.NoError(t, execute(t.Context(), primary.URL(), "CREATE TABLE loans (id int)"))
	for _, want := range []string{"1", "2"} {
		require.NoError(t, execute(t.Context(), primary.URL(), "INSERT INTO loans VALUES (1)"))
		require.NoError(t, primary.SwitchOver(t.Context(), standby))
		primary, standby = standby, primary
		require.Equal(t, want, query(t, open(t, primary.URL()), "SELECT count(*) FROM loans"))
		require.Equal(t, "sync", query(t, open(t, primary.URL()), "SELECT sync_state FROM pg_stat_replication"))
		require.ErrorContains(t, execute(t.Context(), standby.URL(), "DELETE FROM loans"), "read-only")
	}
}

func TestPgBouncersClientsShareASession(t *testing.T) {
	bouncer, err := StartPgBouncer(t.Context(), Postgres(t), 1)
	require.NoError(t, err)
	defer func() { require.NoError(t, bouncer.Close()) }()
	first, second := open(t, bouncer.URL()), open(t, bouncer.URL())
	first.SetMaxIdleConns(1)
	require.Equal(t, query(t, first, "SELECT pg_backend_pid()"), query(t, second, "SELECT pg_backend_pid()"))
}
