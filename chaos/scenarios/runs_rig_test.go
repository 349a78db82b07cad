package scenarios

import (
	"context"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

const shortLease = 2 * time.Second

// enqueue adds one run of a kind for each argument. The rig's own client works none.
func (r *rig) enqueue(kind string, args ...int) (ids []string) {
	job := millrace.FireAndForget(r.client, kind, func(context.Context, int) error { return nil })
	for _, arg := range args {
		require.NoError(r.t, r.client.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			id, err := job.Enqueue(ctx, tx, arg)
			ids = append(ids, id)
			return err
		}))
	}
	return ids
}

// pausedWorker returns once the worker has reached pauseAt. SIGUSR1 lets it go on.
func (r *rig) pausedWorker(role, name, pauseAt string, lease time.Duration) *proctest.Child {
	r.lease = lease
	worker := r.ledger(role, name, pauseAt)
	worker.WaitLine("^paused$")
	return worker
}

// freeze returns once the process has stopped. On SQLite the rig holds the write lock
// meanwhile, since a heartbeat frozen with that lock would stop every other process too.
func (r *rig) freeze(child *proctest.Child) {
	require.NoError(r.t, r.client.Command(r.t.Context(), func(context.Context, *millrace.Tx) error {
		child.Signal(syscall.SIGSTOP)
		_, err := syscall.Wait4(child.PID(), nil, syscall.WUNTRACED, nil)
		return err
	}))
}

type runRow struct {
	outcome, checkpoint string
	failures, crashes   int
}

func (r *rig) run(id string) (row runRow) {
	require.NoError(r.t, r.client.DB().
		QueryRow(`SELECT coalesce(outcome, ''), coalesce(checkpoint, ''), failures, crashes FROM millrace_runs WHERE id = $1`, id).
		Scan(&row.outcome, &row.checkpoint, &row.failures, &row.crashes))
	return row
}

func (r *rig) finished(id string) runRow {
	r.t.Helper()
	r.await("the run had finished", func() bool { return r.run(id).outcome != "" })
	return r.run(id)
}

// requireImported checks the import's rows and its events.
func (r *rig) requireImported(entries ...string) {
	r.t.Helper()
	require.Equal(r.t, entries, r.committed()["import"])
	r.lease = longLease
	r.forwarder()
	r.awaitDrained()
	require.Equal(r.t, history{"import": entries}, r.published())
}
