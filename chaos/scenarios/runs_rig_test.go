package scenarios

import (
	"context"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const shortLease = 2 * time.Second

// enqueue adds one run of a kind for each argument. The rig's own client works none.
func (r *scene) enqueue(kind string, args ...int) (ids []string) {
	job := millrace.FireAndForget(r.Client, kind, func(context.Context, int) error { return nil })
	for _, arg := range args {
		ids = append(ids, rig.Enqueue(r.Rig, job, arg))
	}
	return ids
}

// pausedWorker returns once the worker has reached pauseAt. SIGUSR1 lets it go on.
func (r *scene) pausedWorker(role, name, pauseAt string, lease time.Duration) *proctest.Child {
	r.lease = lease
	worker := r.ledger(role, name, pauseAt)
	worker.WaitLine("^paused$")
	return worker
}

// freeze returns once the process has stopped. On SQLite the rig holds the write lock
// meanwhile, since a heartbeat frozen with that lock would stop every other process too.
func (r *scene) freeze(child *proctest.Child) {
	require.NoError(r.T, r.Command(r.T.Context(), func(context.Context, *millrace.Tx) error {
		child.Signal(syscall.SIGSTOP)
		_, err := syscall.Wait4(child.PID(), nil, syscall.WUNTRACED, nil)
		return err
	}))
}

type runRow struct {
	outcome, checkpoint string
	failures, crashes   int
}

func (r *scene) run(id string) (row runRow) {
	require.NoError(r.T, r.DB().
		QueryRow(`SELECT coalesce(outcome, ''), coalesce(checkpoint, ''), failures, crashes FROM millrace_runs WHERE id = $1`, id).
		Scan(&row.outcome, &row.checkpoint, &row.failures, &row.crashes))
	return row
}

func (r *scene) finished(id string) runRow {
	r.T.Helper()
	r.Await("the run had finished", func() bool { return r.run(id).outcome != "" })
	return r.run(id)
}

// requireImported checks the import's rows and its events.
func (r *scene) requireImported(entries ...string) {
	r.T.Helper()
	require.Equal(r.T, entries, r.committed()["import"])
	r.lease = longLease
	r.forwarder()
	r.awaitDrained()
	require.Equal(r.T, history{"import": entries}, r.published())
}
