package database_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// It is not parallel, because goose's registry belongs to the whole process.
func TestMigrationsKeepApartFromAHostProgramsGoose(t *testing.T) {
	t.Cleanup(goose.ResetGlobalMigrations)
	goose.AddNamedMigrationContext("00001_host.go", func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "CREATE TABLE of_the_host (id integer)")
		return err
	}, nil)
	dbtest.Each(t, func(t *testing.T, url string) {
		r, dialect := rig.New(t, url), goose.DialectSQLite3
		if r.IsPostgres() {
			dialect = goose.DialectPostgres
		}
		host, err := goose.NewProvider(dialect, r.DB(), nil)
		require.NoError(t, err)
		applied, err := host.Up(t.Context())
		require.NoError(t, err)
		require.Len(t, applied, 1, "the host's version 1 is not taken for ours")
		require.Equal(t, []string{"0", "1"}, r.Column("SELECT version_id FROM goose_db_version ORDER BY 1"))
		require.NoError(t, r.Replica().Migrate(t.Context()))
		r.Publish(rig.Event("a", "1"))
	})
}

func ownPostgres(t *testing.T, settings map[string]string) string {
	t.Helper()
	server, err := dbtest.Start(dbtest.Options{Settings: settings})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server.URL()
}

func dumpAndRestore(t *testing.T, from, to string) {
	t.Helper()
	bin, err := dbtest.Binaries()
	require.NoError(t, err)
	dump, err := exec.Command(filepath.Join(bin, "pg_dump"), "--format=custom", from).Output()
	require.NoError(t, err)
	restore := exec.Command(filepath.Join(bin, "pg_restore"), "--no-owner", "--dbname", to)
	restore.Stdin = bytes.NewReader(dump)
	output, err := restore.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestADumpRestoredIntoAFreshClusterDeliversItsPendingEvents(t *testing.T) {
	old := rig.OnPostgres(t)
	old.Exec("DO $$ BEGIN FOR i IN 1..2000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$")
	events, want := rig.Series("a", 6)
	stop := old.Start()
	old.Publish(events[:2]...)
	old.Drained()
	stop()
	old.Publish(events[2:4]...)

	fresh := ownPostgres(t, nil)
	dumpAndRestore(t, old.Config.Database.URL, fresh)
	old.Config.Database.URL = fresh
	restored := old.Replica()
	require.Equal(t, []string{"true"}, restored.Column("SELECT txid_current() < 2000"), "the new cluster's transaction ids lag")
	restored.Publish(events[4:]...)
	restored.Start()
	require.Equal(t, map[string][]string{"a": want}, rig.ValuesByKey(restored.Drained()))
	require.Equal(t, want, restored.Column("SELECT position FROM millrace_outbox ORDER BY seq"))
}

// A commit that notifies holds one lock of the whole cluster until it ends. This test stalls
// commits, by making them wait for a standby that does not exist, and looks for that lock.
func TestABusinessTransactionDoesNotNotify(t *testing.T) {
	t.Parallel()
	r := rig.New(t, ownPostgres(t, map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}))
	job := r.RecordingJob("record")
	notifyLocks := func(statement string) int {
		const stalled = "pg_stat_activity WHERE wait_event = 'SyncRep'"
		ended := make(chan error, 1)
		go func() {
			ended <- r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				_, execErr := tx.ExecContext(ctx, "SET LOCAL synchronous_commit = on; "+statement)
				_, enqueueErr := job.Enqueue(ctx, tx, "1")
				return errors.Join(execErr, enqueueErr, tx.Publish(ctx, rig.Event("a", "1")))
			})
		}()
		r.AwaitCount(1, stalled)
		locks := r.Count("pg_locks WHERE classid = 'pg_database'::regclass AND objid = 0 AND pid IN (SELECT pid FROM " + stalled + ")")
		r.Exec("SELECT pg_cancel_backend(pid) FROM " + stalled)
		require.ErrorIs(t, rig.Receive(t, ended), millrace.ErrCommitUnknown)
		return locks
	}
	require.Zero(t, notifyLocks(""))
	require.Equal(t, 1, notifyLocks("NOTIFY control"))
}

func TestABigPublishUpdatesItsAggregatesCounterABoundedNumberOfTimes(t *testing.T) {
	r := rig.OnPostgres(t)
	events, _ := rig.Series("a", 2000)
	var updates int
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		require.NoError(t, tx.Publish(ctx, events...))
		_, err := tx.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE") // counts what the commit would do
		require.NoError(t, err)
		return tx.QueryRowContext(ctx, "SELECT n_tup_upd FROM pg_stat_xact_user_tables WHERE relname = 'millrace_aggregates'").Scan(&updates)
	}))
	require.Positive(t, updates)
	require.Less(t, updates, 100)
	require.Equal(t, []string{"2000"}, r.Column("SELECT position FROM millrace_aggregates"))
}

func TestEventsWithEqualPayloadsOrChecksumsEachTakeEffect(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		want := []string{`{"order":121}`, `{"order":202}`, `{"order":202}`, "last"} // the first two share an Adler-32
		for _, payload := range want {
			r.Publish(rig.Event("a", payload))
		}
		r.HandleLoans(rig.Apply)
		r.Start()
		r.AwaitCount(1, "effects WHERE value = 'last'")
		require.Equal(t, want, r.Effects("a"))
	})
}

func TestASendWaitsForEveryInSyncReplica(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.SQLite(t))
	acks := make(chan int16, 1)
	var first sync.Once
	r.Kafka.Cluster().ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		first.Do(func() { acks <- request.(*kmsg.ProduceRequest).Acks })
		return nil, nil, false
	})
	r.Publish(rig.Event("a", "1"))
	r.Start()
	require.EqualValues(t, -1, rig.Receive(t, acks))
}

func TestANewConsumerGetsWhatWasSentBeforeItStarted(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		r.Publish(rig.Event("a", "1"))
		r.Start()
		r.Drained()
		late := r.Replica()
		late.HandleLoans(rig.Apply)
		late.Start()
		r.AwaitCount(1, "effects")
	})
}
