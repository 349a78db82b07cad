package database_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// smallPool is far fewer server connections than the clients open.
const smallPool = 3

// behindPgBouncer runs test with and without binary_parameters, each on an empty database.
func behindPgBouncer(t *testing.T, poolSize int, test func(t *testing.T, pooled string)) {
	t.Helper()
	t.Parallel()
	for _, binary := range []string{"no", "yes"} {
		t.Run("binary_parameters="+binary, func(t *testing.T) {
			t.Parallel()
			bouncer, err := dbtest.StartPgBouncer(t.Context(), dbtest.Postgres(t), poolSize)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
			address, err := url.Parse(bouncer.URL())
			require.NoError(t, err)
			address.RawQuery += "&binary_parameters=" + binary
			test(t, address.String())
		})
	}
}

// effectsOf is effects with no argument, which Client.DB may not take behind PgBouncer.
func effectsOf(r *rig.Rig, key string) []string {
	r.T.Helper()
	return r.Column("SELECT value FROM effects WHERE aggregate = '" + key + "' ORDER BY n")
}

// requireNoFailedStatement catches what a retry would hide.
func requireNoFailedStatement(r *rig.Rig) {
	r.T.Helper()
	require.NotContains(r.T, r.Logs.String(), "pq:")
	require.NotContains(r.T, r.Logs.String(), "SQLSTATE")
}

func TestReplicasMigrateTogetherBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		r := &rig.Rig{T: t, Config: millrace.DefaultConfig(), Logs: &rig.LogBuffer{}}
		r.Config.Service, r.Config.Database.URL = "lending", pooled
		var replicas sync.WaitGroup
		for range 8 {
			r = r.Replica()
			replica := r
			replicas.Go(func() {
				assert.NoError(t, replica.Migrate(t.Context()))
				assert.NoError(t, replica.TryPublish(rig.Event("a", "1")))
			})
		}
		replicas.Wait()
		require.Equal(t, 8, r.Count("millrace_outbox"))
		require.Zero(t, r.Count("pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()"))
	})
}

func TestEventsFlowAndParkOnceAndInOrderBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		r := rig.New(t, pooled, rig.RetriedByHand)
		handler := rig.FailingOn("bad")
		r.HandleLoans(handler.Handle)
		r.Start()
		r.Replica().Start()
		r.Publish(rig.Named("parked", "bad", "behind")...)
		want := map[string][]string{"parked": {"bad", "behind"}}
		var writers sync.WaitGroup
		for i := range 8 {
			events, values := rig.Series(fmt.Sprint("k", i), 15)
			want[events[0].Key] = values
			writers.Go(func() {
				for _, e := range events {
					assert.NoError(t, r.TryPublish(e))
				}
			})
		}
		writers.Wait()
		require.Equal(t, want, rig.ValuesByKey(r.Drained()))
		r.AwaitCount(2, rig.ParkedRows)
		handler.Set("bad", nil)
		r.RetryParked()
		r.AwaitCount(8*15+2, "effects")
		for key, values := range want {
			require.Equal(t, values, effectsOf(r, key))
		}
		requireNoFailedStatement(r)
	})
}

func TestRunsAndSchedulesWorkBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		const runs = 20
		r := rig.New(t, pooled, rig.RunsOnly)
		for range 2 {
			worker := r.Replica()
			job := millrace.Durable(worker.Client, "pay", func(ctx context.Context, key string, cp *millrace.Checkpointer[int]) error {
				if err := cp.Save(ctx, 1); err != nil {
					return err
				}
				return worker.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
					if err := rig.Apply(ctx, tx, rig.Event(key, "paid")); err != nil {
						return err
					}
					return cp.Save(ctx, 2)
				})
			})
			worker.Ticking("@every 100ms")
			worker.Start()
			require.NoError(t, worker.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				for i := range runs / 2 {
					if _, err := job.Enqueue(ctx, tx, fmt.Sprint(i)); err != nil {
						return err
					}
				}
				return nil
			}))
		}
		r.AwaitRuns(runs, "kind = 'pay' AND finished_at IS NOT NULL")
		require.Equal(t, runs, r.Count("effects"))
		r.Await("5 ticks", func() bool { return r.Count("millrace_runs WHERE kind <> 'pay' AND finished_at IS NOT NULL") >= 5 })
		require.Empty(t, r.Column("SELECT args FROM millrace_runs WHERE kind <> 'pay' GROUP BY args HAVING count(*) > 1"))
		requireNoFailedStatement(r)
	})
}

func TestARepeatedRequestHasOneEffectBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		r := rig.New(t, pooled)
		desks := []http.Handler{rig.Desk(r), rig.Desk(r.Replica())}
		var callers sync.WaitGroup
		for i := range 30 {
			callers.Go(func() {
				assert.Equal(t, http.StatusCreated, rig.Post(desks[i%2], "loan", rig.Keyed, fmt.Sprint(i%3)).Code)
			})
		}
		callers.Wait()
		require.Equal(t, 3, r.Count("effects"))
		require.Equal(t, 3, r.Count("millrace_outbox"))
	})
}

func TestCommandsShareTheirAttemptsToReachAStoppedServer(t *testing.T) {
	rig.NeedsOwnPool(t, "its owner dials")
	t.Parallel()
	const callers, calls = 15, 4
	direct, err := url.Parse(dbtest.Postgres(t))
	require.NoError(t, err)
	server, toServer := throughProxy(t, direct.String())
	bouncer, err := dbtest.StartPgBouncer(t.Context(), server, smallPool)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	pooled, toBouncer := throughProxy(t, bouncer.URL())
	r := rig.New(t, pooled)

	toServer.Retarget("127.0.0.1:0")
	toServer.Reset()
	// Until it has failed to log in, PgBouncer makes its clients wait.
	r.Await("a command to fail", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return r.Command(ctx, func(context.Context, *millrace.Tx) error { return nil }) != nil && ctx.Err() == nil
	})
	before := toBouncer.Counts().Attempts
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for range calls {
				assert.Error(t, r.TryPublish(rig.Event("a", "lost")))
			}
		})
	}
	all.Wait()
	require.Less(t, toBouncer.Counts().Attempts-before, callers*calls)

	toServer.Retarget(direct.Host)
	r.Await("a command to commit", func() bool { return r.TryPublish(rig.Event("a", "kept")) == nil })
}
