package millrace_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	t.Parallel()
	declaration, declared := regexp.MustCompile(`(?m)^func (\w+)\(\w+ \*testing\.[TF]\)`), map[string]bool{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declared[string(match[1])] = true
		}
		return err
	}))
	page, err := os.ReadFile("docs/guarantees.md")
	require.NoError(t, err)
	names := regexp.MustCompile(`\b(Test|Fuzz)[A-Z]\w+`).FindAllString(string(page), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, declared[name], "there is no %s", name)
	}
}

// It is not parallel, because goose's registry belongs to the whole process.
func TestMigrationsKeepApartFromAHostProgramsGoose(t *testing.T) {
	t.Cleanup(goose.ResetGlobalMigrations)
	goose.AddNamedMigrationContext("00001_host.go", func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "CREATE TABLE of_the_host (id integer)")
		return err
	}, nil)
	dbtest.Each(t, func(t *testing.T, url string) {
		r, dialect := newRig(t, url), goose.DialectSQLite3
		if r.postgres() {
			dialect = goose.DialectPostgres
		}
		host, err := goose.NewProvider(dialect, r.DB(), nil)
		require.NoError(t, err)
		applied, err := host.Up(t.Context())
		require.NoError(t, err)
		require.Len(t, applied, 1, "the host's version 1 is not taken for ours")
		require.Equal(t, []string{"0", "1"}, r.column("SELECT version_id FROM goose_db_version ORDER BY 1"))
		require.NoError(t, r.replica().Migrate(t.Context()))
		r.publish(event("a", "1"))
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
	old := onPostgres(t)
	old.exec("DO $$ BEGIN FOR i IN 1..2000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$")
	events, want := series("a", 6)
	stop := old.start()
	old.publish(events[:2]...)
	old.drained()
	stop()
	old.publish(events[2:4]...)

	fresh := ownPostgres(t, nil)
	dumpAndRestore(t, old.cfg.Database.URL, fresh)
	old.cfg.Database.URL = fresh
	restored := old.replica()
	require.Equal(t, []string{"true"}, restored.column("SELECT txid_current() < 2000"), "the new cluster's transaction ids lag")
	restored.publish(events[4:]...)
	restored.start()
	require.Equal(t, map[string][]string{"a": want}, valuesByKey(restored.drained()))
	require.Equal(t, want, restored.column("SELECT position FROM millrace_outbox ORDER BY seq"))
}

// A commit that notifies holds one lock of the whole cluster until it ends. This test stalls
// commits, by making them wait for a standby that does not exist, and looks for that lock.
func TestABusinessTransactionDoesNotNotify(t *testing.T) {
	t.Parallel()
	r := newRig(t, ownPostgres(t, map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}))
	job := r.recordingJob("record")
	notifyLocks := func(statement string) int {
		const stalled = "pg_stat_activity WHERE wait_event = 'SyncRep'"
		ended := make(chan error, 1)
		go func() {
			ended <- r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				_, execErr := tx.ExecContext(ctx, "SET LOCAL synchronous_commit = on; "+statement)
				_, enqueueErr := job.Enqueue(ctx, tx, "1")
				return errors.Join(execErr, enqueueErr, tx.Publish(ctx, event("a", "1")))
			})
		}()
		r.awaitCount(1, stalled)
		locks := r.count("pg_locks WHERE classid = 'pg_database'::regclass AND objid = 0 AND pid IN (SELECT pid FROM " + stalled + ")")
		r.exec("SELECT pg_cancel_backend(pid) FROM " + stalled)
		require.ErrorIs(t, receive(t, ended), millrace.ErrCommitUnknown)
		return locks
	}
	require.Zero(t, notifyLocks(""))
	require.Equal(t, 1, notifyLocks("NOTIFY control"))
}

func TestABigPublishUpdatesItsAggregatesCounterABoundedNumberOfTimes(t *testing.T) {
	r := onPostgres(t)
	events, _ := series("a", 2000)
	var updates int
	require.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		require.NoError(t, tx.Publish(ctx, events...))
		_, err := tx.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE") // counts what the commit would do
		require.NoError(t, err)
		return tx.QueryRowContext(ctx, "SELECT n_tup_upd FROM pg_stat_xact_user_tables WHERE relname = 'millrace_aggregates'").Scan(&updates)
	}))
	require.Positive(t, updates)
	require.Less(t, updates, 100)
	require.Equal(t, []string{"2000"}, r.column("SELECT position FROM millrace_aggregates"))
}

func TestEventsWithEqualPayloadsOrChecksumsEachTakeEffect(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		want := []string{`{"order":121}`, `{"order":202}`, `{"order":202}`, "last"} // the first two share an Adler-32
		for _, payload := range want {
			r.publish(event("a", payload))
		}
		r.handle(apply)
		r.start()
		r.awaitCount(1, "effects WHERE value = 'last'")
		require.Equal(t, want, r.effects("a"))
	})
}

func TestASendWaitsForEveryInSyncReplica(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t))
	acks := make(chan int16, 1)
	var first sync.Once
	r.kafka.Cluster().ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		first.Do(func() { acks <- request.(*kmsg.ProduceRequest).Acks })
		return nil, nil, false
	})
	r.publish(event("a", "1"))
	r.start()
	require.EqualValues(t, -1, receive(t, acks))
}

func TestANewConsumerGetsWhatWasSentBeforeItStarted(t *testing.T) {
	onBoth(t, func(_ *testing.T, r *rig) {
		r.publish(event("a", "1"))
		r.start()
		r.drained()
		late := r.replica()
		late.handle(apply)
		late.start()
		r.awaitCount(1, "effects")
	})
}
