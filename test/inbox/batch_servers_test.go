package inbox_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAHandlerThatFillsTheLockTableInABatchBlamesNobody(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{Settings: map[string]string{"max_locks_per_transaction": "10", "max_connections": "20"}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	l, values := newLane(rig.New(t, server.URL())), rounds(1, manyKeys(60)...)
	l.open("a")
	l.write(values...)
	var filled atomic.Bool
	l.consume(batched, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext($1), n) FROM generate_series(1, 150) n", e.ID); err != nil {
			filled.CompareAndSwap(false, strings.Contains(err.Error(), "out of shared memory"))
			return err
		}
		return rig.Apply(ctx, tx, e)
	}, millrace.HandlerAttempts(1))
	l.awaitEnd()
	l.awaitExactly(values...)
	require.True(t, filled.Load())
}

func TestABatchTakesNoPlaceInTheLockTableForItsAggregates(t *testing.T) {
	l, locks := newLane(rig.OnPostgres(t)), make(chan int, 1)
	l.open("a")
	l.write(rounds(1, manyKeys(60)...)...)
	l.consume(batched, func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		var held int
		err := tx.QueryRowContext(ctx, "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype <> 'relation'").Scan(&held)
		if l.givenTo(ctx) > 5 && len(locks) == 0 {
			locks <- held
		}
		return err
	})
	require.LessOrEqual(t, rig.Receive(t, locks), 2, "its own two transaction ids")
}

func TestBatchesParkAndDrainBehindPgBouncer(t *testing.T) {
	t.Parallel()
	bouncer, err := dbtest.StartPgBouncer(t.Context(), dbtest.Postgres(t), 3)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, bouncer.Close()) })
	l, h, values := newLane(rig.New(t, bouncer.URL()+"&binary_parameters=no", rig.RetriedByHand, rig.Roomy)), rig.FailingOn("b-5"), rounds(20, "a", "b")
	l.open("a", "b")
	l.write(append(values, values...)...)
	l.consume(batchModes[1], h.Handle)
	l.AwaitCount(16, rig.ParkedRows)
	h.Set("b-5", nil)
	l.RetryParked()
	l.awaitEnd()
	l.awaitExactly(values...)
	require.Greater(t, l.largestBatch(), 1)
	require.NotContains(t, l.Logs.String(), "cannot")
}
