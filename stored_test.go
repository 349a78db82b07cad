package millrace_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// What each release stored lies in testdata/stored, and is never changed.
var storeAs = flag.String("store-as", "", "write this build's databases to testdata/stored under a new `name`")

const century = 100 * 365 * 24 * time.Hour

func keepingEverything(cfg *millrace.Config) {
	cfg.Forwarder.Retention, cfg.Inbox.Retention, cfg.Runs.Retention = century, century, century
	cfg.Inbox.RetryParked, cfg.Runs.Lease = 0, 2*time.Second
}

// importing registers a durable run that writes one effect a step, and calls beforeStep.
func (r *rig) importing(beforeStep func(ctx context.Context, step int) error) *millrace.Job[[]string] {
	return millrace.Durable(r.Client, "import", func(ctx context.Context, values []string, cp *millrace.Checkpointer[int]) error {
		for next := cp.State(); next < len(values); next = cp.State() {
			if err := beforeStep(ctx, next); err != nil {
				return err
			}
			err := r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				return errors.Join(apply(ctx, tx, event("imported", values[next])), cp.Save(ctx, next+1))
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// leaveWorkHalfDone leaves sent, parked and pending events, a half-run run, a schedule and a request.
func leaveWorkHalfDone(r *rig) {
	r.handle(failingOn("p1").handle)
	job := r.importing(func(ctx context.Context, step int) error {
		if step == 2 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	require.NoError(r.t, r.Schedule("sync", "@every 1h", func(context.Context) error { return nil }))
	r.publish(append(named("sent", "s1", "s2"), named("parked", "p1", "p2")...)...)
	enqueue(r, job, []string{"i1", "i2", "i3", "i4"})
	stop := r.start()
	r.awaitCount(2, "millrace_parked")
	r.awaitCount(4, "effects")
	r.awaitCount(1, "millrace_schedules")
	r.drained()
	stop()
	r.publish(append(named("sent", "s3"), named("parked", "p3")...)...)
	require.Equal(r.t, http.StatusCreated, post(desk(r, millrace.IdempotentFor(century)), "loan", keyed, "k").Code)
	r.exec("UPDATE millrace_runs SET lease_token = 1, locked_until = due_at") // as if its worker had died
	r.exec("UPDATE millrace_schedules SET next_at = '2020-01-01T00:00:00.000Z'")
}

func finishStoredWork(t *testing.T, url string) {
	t.Helper()
	r := openRig(t, url, keepingEverything)
	r.handle(apply)
	r.importing(func(context.Context, int) error { return nil })
	ticks := r.ticking("@every 1h")
	r.publish(named("sent", "s1", "s4")...) // s1 is a repeat, which the stored inbox must know
	r.start()
	require.Equal(t, 2020, receive(t, ticks).Year())
	r.awaitCount(3, "millrace_parked")
	r.retryParked()
	r.awaitCount(13, "effects")
	require.Equal(t, []string{"s1", "s2", "s3", "s4"}, r.effects("sent"))
	require.Equal(t, []string{"p1", "p2", "p3"}, r.effects("parked"))
	require.Equal(t, []string{"i1", "i2", "i3", "i4"}, r.effects("imported"))
	require.Equal(t, []string{"s3", "s1", "s4"}, valuesByKey(r.drained())["sent"])
	require.Equal(t, []string{"1", "2", "3", "4", "5"}, r.column("SELECT position FROM millrace_outbox WHERE aggregate_key = 'sent' ORDER BY seq"))
	require.Equal(t, "true", post(desk(r), "loan", keyed, "k").Header().Get("Idempotent-Replayed"))
	r.awaitCount(0, "millrace_runs WHERE outcome IS NULL")
}

func TestWhatAReleaseStoredOpensAndItsWorkFinishes(t *testing.T) {
	if *storeAs != "" {
		storeThisBuild(t, filepath.Join("testdata", "stored", *storeAs))
	}
	t.Parallel()
	files, err := filepath.Glob("testdata/stored/*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			stored, err := os.ReadFile(file)
			require.NoError(t, err)
			url := dbtest.SQLite(t)
			if filepath.Ext(file) == ".sql" {
				url = dbtest.Postgres(t)
				db, err := sql.Open("postgres", url)
				require.NoError(t, err)
				_, err = db.Exec(string(stored))
				require.NoError(t, errors.Join(err, db.Close()))
			} else {
				require.NoError(t, os.WriteFile(strings.TrimPrefix(url, "sqlite:"), stored, 0o600))
			}
			finishStoredWork(t, url)
		})
	}
}

func storeThisBuild(t *testing.T, name string) {
	t.Helper()
	require.NoFileExists(t, name+".sql")
	lite, postgres := newRig(t, dbtest.SQLite(t), keepingEverything), newRig(t, dbtest.Postgres(t), keepingEverything)
	leaveWorkHalfDone(lite)
	leaveWorkHalfDone(postgres)
	lite.exec("VACUUM INTO $1", name+".sqlite")
	bin, err := dbtest.Binaries()
	require.NoError(t, err)
	dump, err := exec.Command(filepath.Join(bin, "pg_dump"), "--no-owner", "--inserts", postgres.cfg.Database.URL).Output()
	require.NoError(t, err)
	psqlOnly := regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`)
	require.NoError(t, os.WriteFile(name+".sql", psqlOnly.ReplaceAll(dump, nil), 0o644))
}

func TestAMigrationThatWaitsForATransactionHoldsUpNoHandler(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/stored/schema-4.sql")
	require.NoError(t, err)
	r := &rig{t: t, cfg: millrace.DefaultConfig(), logs: &logBuffer{}}
	r.cfg.Service, r.cfg.Database.URL = "lending", dbtest.Postgres(t)
	r.replica().exec(string(stored))
	r = r.replica()
	slow, err := r.DB().Begin()
	require.NoError(t, err)
	defer slow.Rollback()
	_, err = slow.Exec("SELECT FROM millrace_runs")
	require.NoError(t, err)
	migrated := make(chan error, 1)
	go func() { migrated <- r.Migrate(t.Context()) }()

	r.awaitLog("a migration waits")
	require.Positive(t, r.count("millrace_inbox"))
	require.NoError(t, slow.Rollback())
	require.NoError(t, receive(t, migrated))
}
