package millrace_test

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
			if binary == "yes" {
				address.RawQuery += "&binary_parameters=yes"
			}
			test(t, address.String())
		})
	}
}

// effectsOf is effects with no argument, which Client.DB may not take behind PgBouncer.
func (r *rig) effectsOf(key string) []string {
	r.t.Helper()
	return r.column("SELECT value FROM effects WHERE aggregate = '" + key + "' ORDER BY n")
}

// requireNoFailedStatement catches what a retry would hide.
func (r *rig) requireNoFailedStatement() {
	r.t.Helper()
	require.NotContains(r.t, r.logs.String(), "pq:")
}

func TestReplicasMigrateTogetherBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		r := &rig{t: t, cfg: millrace.DefaultConfig(), logs: &logBuffer{}}
		r.cfg.Service, r.cfg.Database.URL = "lending", pooled
		var replicas sync.WaitGroup
		for range 8 {
			r = r.replica()
			replica := r
			replicas.Go(func() {
				assert.NoError(t, replica.Migrate(t.Context()))
				assert.NoError(t, replica.tryPublish(event("a", "1")))
			})
		}
		replicas.Wait()
		require.Equal(t, 8, r.count("millrace_outbox"))
		require.Zero(t, r.count("pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()"))
	})
}

func TestEventsFlowAndParkOnceAndInOrderBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		r := newRig(t, pooled, retriedByHand)
		handler := failingOn("bad")
		r.handle(handler.handle)
		r.start()
		r.replica().start()
		r.publish(named("parked", "bad", "behind")...)
		want := map[string][]string{"parked": {"bad", "behind"}}
		var writers sync.WaitGroup
		for i := range 8 {
			events, values := series(fmt.Sprint("k", i), 15)
			want[events[0].Key] = values
			writers.Go(func() {
				for _, e := range events {
					assert.NoError(t, r.tryPublish(e))
				}
			})
		}
		writers.Wait()
		require.Equal(t, want, valuesByKey(r.drained()))
		r.awaitCount(2, parkedRows)
		handler.set("bad", nil)
		r.retryParked()
		r.awaitCount(8*15+2, "effects")
		for key, values := range want {
			require.Equal(t, values, r.effectsOf(key))
		}
		r.requireNoFailedStatement()
	})
}

func TestRunsAndSchedulesWorkBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		const runs = 20
		r := newRig(t, pooled, runsOnly)
		for range 2 {
			worker := r.replica()
			job := millrace.Durable(worker.Client, "pay", func(ctx context.Context, key string, cp *millrace.Checkpointer[int]) error {
				if err := cp.Save(ctx, 1); err != nil {
					return err
				}
				return worker.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
					if err := apply(ctx, tx, event(key, "paid")); err != nil {
						return err
					}
					return cp.Save(ctx, 2)
				})
			})
			worker.ticking("@every 100ms")
			worker.start()
			require.NoError(t, worker.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
				for i := range runs / 2 {
					if _, err := job.Enqueue(ctx, tx, fmt.Sprint(i)); err != nil {
						return err
					}
				}
				return nil
			}))
		}
		r.awaitRuns(runs, "kind = 'pay' AND finished_at IS NOT NULL")
		require.Equal(t, runs, r.count("effects"))
		r.await("5 ticks", func() bool { return r.count("millrace_runs WHERE kind <> 'pay' AND finished_at IS NOT NULL") >= 5 })
		require.Empty(t, r.column("SELECT args FROM millrace_runs WHERE kind <> 'pay' GROUP BY args HAVING count(*) > 1"))
		r.requireNoFailedStatement()
	})
}

func TestARepeatedRequestHasOneEffectBehindPgBouncer(t *testing.T) {
	behindPgBouncer(t, smallPool, func(t *testing.T, pooled string) {
		r := newRig(t, pooled)
		desks := []http.Handler{desk(r), desk(r.replica())}
		var callers sync.WaitGroup
		for i := range 30 {
			callers.Go(func() { assert.Equal(t, http.StatusCreated, post(desks[i%2], "loan", keyed, fmt.Sprint(i%3)).Code) })
		}
		callers.Wait()
		require.Equal(t, 3, r.count("effects"))
		require.Equal(t, 3, r.count("millrace_outbox"))
	})
}

// The one server connection is left listening, so every client gets notifications that it never asked for.
func TestListeningThroughPgBouncerHoldsNoConnectionAndDisturbsNobody(t *testing.T) {
	behindPgBouncer(t, 1, func(t *testing.T, pooled string) {
		r := newRig(t, pooled)
		r.handle(apply)
		r.start()
		r.awaitCount(1, "pg_listening_channels()")
		producer := r.replica()
		events, want := series("a", 30)
		for _, e := range events {
			producer.publish(e)
		}
		r.awaitCount(len(want), "effects")
		require.Equal(t, want, r.effectsOf("a"))
		require.NotContains(t, r.logs.String(), "cannot listen")
		r.requireNoFailedStatement()
	})
}

func TestCommandsShareTheirAttemptsToReachAStoppedServer(t *testing.T) {
	t.Parallel()
	const callers, calls = 15, 4
	direct, err := url.Parse(dbtest.Postgres(t))
	require.NoError(t, err)
	server, toServer := throughProxy(t, direct.String())
	bouncer, err := dbtest.StartPgBouncer(t.Context(), server, smallPool)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	pooled, toBouncer := throughProxy(t, bouncer.URL())
	r := newRig(t, pooled)

	toServer.Retarget("127.0.0.1:0")
	toServer.Reset()
	// Until it has failed to log in, PgBouncer makes its clients wait.
	r.await("a command to fail", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return r.Command(ctx, func(context.Context, *millrace.Tx) error { return nil }) != nil && ctx.Err() == nil
	})
	before := toBouncer.Counts().Attempts
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for range calls {
				assert.Error(t, r.tryPublish(event("a", "lost")))
			}
		})
	}
	all.Wait()
	require.Less(t, toBouncer.Counts().Attempts-before, callers*calls)

	toServer.Retarget(direct.Host)
	r.await("a command to commit", func() bool { return r.tryPublish(event("a", "kept")) == nil })
}
