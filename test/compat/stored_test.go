package compat_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// What each release stored lies in testdata/stored, and is never changed.
var storeAs = flag.String("store-as", "", "write this build's databases to testdata/stored under a new `name`")

// importing registers a durable run that writes one effect a step, and calls beforeStep.
func importing(r *rig.Rig, beforeStep func(ctx context.Context, step int) error) *millrace.Job[[]string] {
	return millrace.Durable(r.Client, "import", func(ctx context.Context, values []string, cp *millrace.Checkpointer[int]) error {
		for next := cp.State(); next < len(values); next = cp.State() {
			if err := beforeStep(ctx, next); err != nil {
				return err
			}
			err := r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
				return errors.Join(rig.Apply(ctx, tx, rig.Event("imported", values[next])), cp.Save(ctx, next+1))
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// leaveWorkHalfDone leaves sent, parked and pending events, a half-run run, a schedule and a request.
func leaveWorkHalfDone(r *rig.Rig) {
	r.HandleLoans(rig.FailingOn("p1").Handle)
	job := importing(r, func(ctx context.Context, step int) error {
		if step == 2 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	require.NoError(r.T, r.Schedule("sync", "@every 1h", func(context.Context) error { return nil }))
	r.Publish(append(rig.Named("sent", "s1", "s2"), rig.Named("parked", "p1", "p2")...)...)
	rig.Enqueue(r, job, []string{"i1", "i2", "i3", "i4"})
	stop := r.Start()
	r.AwaitCount(2, parkedLoans)
	r.AwaitCount(4, loanEffects)
	r.AwaitCount(1, "millrace_schedules")
	r.Drained()
	stop()
	r.Publish(append(rig.Named("sent", "s3"), rig.Named("parked", "p3")...)...)
	require.Equal(r.T, http.StatusCreated, rig.Post(rig.Desk(r, millrace.IdempotentFor(rig.Century)), "loan", rig.Keyed, "k").Code)
	r.Exec("UPDATE millrace_runs SET lease_token = 1, locked_until = due_at") // as if its worker had died
	r.Exec("UPDATE millrace_schedules SET next_at = '2020-01-01T00:00:00.000Z'")
}

func finishStoredWork(t *testing.T, url string) {
	t.Helper()
	r := rig.Open(t, url, rig.KeepingEverything, func(cfg *millrace.Config) { cfg.Forwarder.Enabled = false })
	require.NoError(t, r.Kafka.CreateTopic(reminders, 1, nil))
	r.HandleLoans(rig.Apply)
	importing(r, func(context.Context, int) error { return nil })
	ticks := r.Ticking("@every 1h")
	r.Publish(rig.Named("sent", "s1", "s4")...) // s1 is a repeat, which the stored inbox must know
	const partitions = "millrace_positions WHERE topic = 'loans'"
	stored := r.Count(partitions)
	r.Start()
	if stored > 0 { // the broker is new, and until that loss is acknowledged an aggregate must begin at 1
		r.AwaitCount(stored, partitions+" AND replaced_at IS NOT NULL")
		_, err := r.Operator().Acknowledge(t.Context(), inboxstore.Subscription{Consumer: "ledger", Topic: rig.Loans})
		require.NoError(t, err)
	}
	r.Config.Forwarder.Enabled = true
	r.Replica().Start()
	require.Equal(t, 2020, rig.Receive(t, ticks).Year())
	r.AwaitCount(3, parkedLoans)
	r.RetryParked()
	r.AwaitCount(13, loanEffects)
	require.Equal(t, []string{"s1", "s2", "s3", "s4"}, r.Effects("sent"))
	require.Equal(t, []string{"p1", "p2", "p3"}, r.Effects("parked"))
	require.Equal(t, []string{"i1", "i2", "i3", "i4"}, r.Effects("imported"))
	require.Equal(t, []string{"s3", "s1", "s4"}, rig.ValuesByKey(r.Drained())["sent"])
	require.Equal(t, []string{"1", "2", "3", "4", "5"}, r.Column("SELECT position FROM millrace_outbox WHERE aggregate_key = 'sent' ORDER BY seq"))
	require.Equal(t, "true", rig.Post(rig.Desk(r), "loan", rig.Keyed, "k").Header().Get("Idempotent-Replayed"))
	r.AwaitCount(0, "millrace_runs WHERE outcome IS NULL")
}

func TestWhatAReleaseStoredOpensAndItsWorkFinishes(t *testing.T) {
	if *storeAs != "" {
		storeThisBuild(t, filepath.Join("../../testdata/stored", *storeAs))
	}
	t.Parallel()
	files, err := filepath.Glob("../../testdata/stored/*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var schema int
			_, err := fmt.Sscanf(filepath.Base(file), "schema-%d", &schema)
			require.NoError(t, err)
			finishStoredWork(t, restore(t, file))
			if schema >= 5 {
				finishWaitingWork(t, restore(t, file))
			}
			if schema >= 9 {
				closeTheGapInTheGrownTopic(t, restore(t, file))
			}
		})
	}
}

// restore returns the address of a new database that holds a stored file.
func restore(t *testing.T, file string) (url string) {
	t.Helper()
	stored, err := os.ReadFile(file)
	require.NoError(t, err)
	if filepath.Ext(file) != ".sql" {
		url = dbtest.SQLite(t)
		require.NoError(t, os.WriteFile(strings.TrimPrefix(url, "sqlite:"), stored, 0o600))
		return url
	}
	url = dbtest.Postgres(t)
	db, err := sql.Open("postgres", url)
	require.NoError(t, err)
	_, err = db.Exec(string(stored))
	require.NoError(t, errors.Join(err, db.Close()))
	return url
}

func storeThisBuild(t *testing.T, name string) {
	t.Helper()
	require.NoFileExists(t, name+".sql")
	lite, postgres := rig.New(t, dbtest.SQLite(t), rig.KeepingEverything), rig.New(t, dbtest.Postgres(t), rig.KeepingEverything)
	for _, r := range []*rig.Rig{lite, postgres} {
		leaveAGapInAGrownTopic(r)
		leaveWorkHalfDone(r)
		leaveWorkWaiting(r)
	}
	lite.Exec("VACUUM INTO $1", name+".sqlite")
	bin, err := dbtest.Binaries()
	require.NoError(t, err)
	dump, err := exec.Command(filepath.Join(bin, "pg_dump"), "--no-owner", "--inserts", postgres.Config.Database.URL).Output()
	require.NoError(t, err)
	psqlOnly := regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`)
	require.NoError(t, os.WriteFile(name+".sql", psqlOnly.ReplaceAll(dump, nil), 0o644))
}

func TestAMigrationThatWaitsForATransactionHoldsUpNoHandler(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("../../testdata/stored/schema-4.sql")
	require.NoError(t, err)
	r := &rig.Rig{T: t, Config: millrace.DefaultConfig(), Logs: &rig.LogBuffer{}}
	r.Config.Service, r.Config.Database.URL = "lending", dbtest.Postgres(t)
	r.Replica().Exec(string(stored))
	r = r.Replica()
	slow, err := r.DB().Begin()
	require.NoError(t, err)
	defer slow.Rollback()
	_, err = slow.Exec("SELECT FROM millrace_runs")
	require.NoError(t, err)
	migrated := make(chan error, 1)
	go func() { migrated <- r.Migrate(t.Context()) }()

	r.AwaitLog("a migration waits")
	require.Positive(t, r.Count("millrace_inbox"))
	require.NoError(t, slow.Rollback())
	require.NoError(t, rig.Receive(t, migrated))
}
