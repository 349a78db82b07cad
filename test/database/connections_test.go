package database_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracepgx"
)

func usersDB(r *rig.Rig, size int) *sql.DB {
	db, err := sql.Open("postgres", r.Config.Database.URL)
	require.NoError(r.T, err)
	db.SetMaxOpenConns(size)
	r.T.Cleanup(func() { _ = db.Close() })
	return db
}

// occupy asks for that many of db's connections, and holds those that it gets until release is called.
func occupy(r *rig.Rig, db *sql.DB, count int) (release func()) {
	ctx, release := context.WithCancel(r.T.Context())
	var holders sync.WaitGroup
	r.T.Cleanup(holders.Wait)
	for range count {
		holders.Go(func() {
			if conn, err := db.Conn(ctx); err == nil {
				<-ctx.Done()
				_ = conn.Close()
			}
		})
	}
	r.Await("a full pool", func() bool { return db.Stats().InUse == count })
	return release
}

func TestAStatementQueuesForAFullPoolWhileNoConnectionIsSetAside(t *testing.T) {
	r := rig.OnPostgres(t)
	db := usersDB(r, 4)
	s, err := store.Adopt(t.Context(), db, r.Config.Database, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	release, checked := occupy(r, db, 4), make(chan error, 1)
	go func() { checked <- s.CheckSchema(t.Context()) }()
	r.Await("a place in the pool's queue", func() bool { return db.Stats().WaitCount > 0 })
	release()
	require.NoError(t, rig.Receive(t, checked))
}

func TestASubscriptionWithoutRunHasAConnectionSetAside(t *testing.T) {
	r := rig.OnPostgres(t)
	db := usersDB(r, 4)
	subscriber, err := r.Replica(millrace.WithDB(db)).Subscriber("ledger")
	require.NoError(t, err)
	_, err = subscriber.Subscribe(t.Context(), rig.Loans)
	require.NoError(t, err)
	r.AwaitCount(1, "millrace_replicas")

	release := occupy(r, db, 4)
	r.Exec("DELETE FROM millrace_replicas")
	r.AwaitCount(1, "millrace_replicas")
	release()
	require.NoError(t, subscriber.Close())
	r.Await("the connection's return", func() bool { return db.Stats().InUse == 0 })
}

func TestLeasesAreRenewedAndEventsSentWhileRunsReadOnAllOfAUsersPool(t *testing.T) {
	t.Parallel()
	const size = 4
	for name, pool := range map[string]func(*rig.Rig) millrace.Option{
		"pgx":    func(r *rig.Rig) millrace.Option { return millracepgx.WithPool(r.Pool(size)) },
		"WithDB": func(r *rig.Rig) millrace.Option { return millrace.WithDB(usersDB(r, size)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.OnPostgres(t, rig.Roomy, rig.ShortRunLeases)
			worker, reading := r.Replica(pool(r)), make(chan struct{}, 100)
			job := millrace.Durable(worker.Client, "report", func(ctx context.Context, _ int, _ *millrace.Checkpointer[int]) error {
				reading <- struct{}{}
				_, err := worker.DB().ExecContext(ctx, "SELECT count(*) FROM effects")
				return err
			}, millrace.JobConcurrency(size))
			lock, err := r.DB().BeginTx(t.Context(), nil)
			require.NoError(t, err)
			defer lock.Rollback()
			_, err = lock.ExecContext(t.Context(), "LOCK effects")
			require.NoError(t, err)
			for i := range size {
				rig.Enqueue(worker, job, i)
			}
			worker.Start()
			for range size {
				rig.Receive(t, reading)
			}
			r.AwaitAtLeast(size-1, "pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'")

			r.Publish(rig.Event("a", "1"))
			r.AwaitRuns(size, "locked_until > "+rig.TimeIn(2*rig.ShortRunLease))
			require.Empty(t, reading, "a run was started again")
			require.Len(t, r.Drained(), 1)
			require.NoError(t, lock.Rollback())
			r.AwaitRuns(size, "outcome = 'succeeded' AND crashes = 0")
		})
	}
}

func TestEventsAreSentWhenTheRoleMayHaveOnlyFiveConnections(t *testing.T) {
	rig.NeedsOwnPool(t, "its owner dials")
	const limit = 5
	owner, role := rig.OnPostgres(t), "limited_"+strings.ToLower(rand.Text())
	owner.Exec("CREATE ROLE " + role + " LOGIN PASSWORD 'secret' CONNECTION LIMIT 5")
	t.Cleanup(func() {
		_, err := owner.DB().Exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
		assert.NoError(t, err)
	})
	owner.Exec("GRANT ALL ON ALL TABLES IN SCHEMA public TO " + role + "; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO " + role)
	address, err := url.Parse(owner.Config.Database.URL)
	require.NoError(t, err)
	address.User = url.UserPassword(role, "secret")
	limited := *owner
	limited.Config.Database.URL = address.String()
	r := limited.Replica()

	// A burst of commands leaves all that the role may have idle, in the users' pool.
	var begun, ended sync.WaitGroup
	begun.Add(limit - 1)
	for range limit - 1 {
		arrive := sync.OnceFunc(begun.Done)
		ended.Go(func() {
			defer arrive()
			assert.NoError(t, r.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				arrive()
				begun.Wait()
				return tx.Publish(ctx, rig.Event("a", "burst"))
			}))
		})
	}
	ended.Wait()
	r.Start()
	require.Len(t, owner.Drained(), limit-1)
	r.Publish(rig.Event("a", "later"))
	require.Len(t, owner.Drained(), limit)
}

func TestCommandsThatOnlyReadWaitForTheStandbyAndLockNoRow(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	r := replicated{direct: rig.New(t, server.URL())}
	r.Rig = r.direct
	standby, err := server.AddStandby(t.Context())
	require.NoError(t, err)
	require.NoError(t, standby.Close())

	const locker = "SELECT xmax::text FROM millrace_identity"
	before := r.Column(locker)
	require.ErrorIs(t, r.giveUpOnceItWaits(func(ctx context.Context) error {
		return r.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error { return rig.ExecIn(ctx, tx, "SELECT 1") })
	}), millrace.ErrCommitUnknown)
	require.Equal(t, before, r.Column(locker))
}
