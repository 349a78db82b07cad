package inbox_test

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAHandlerThatPassesItsTimeLimitParksAndWritesNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		wake, lateWrite := make(chan struct{}), make(chan error, 1)
		inbox := r.FeedLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			err := rig.Apply(ctx, tx, e)
			if e.Key == "deaf" {
				<-wake
				lateWrite <- rig.Apply(context.WithoutCancel(ctx), tx, e)
			}
			<-ctx.Done()
			return err // success comes too late
		}, millrace.HandlerAttempts(1), millrace.HandlerTimeout(300*time.Millisecond))
		require.NoError(t, inbox.Deliver(t.Context(), "slow", "1"))
		require.NoError(t, inbox.Deliver(t.Context(), "deaf", "2"))
		require.Equal(t, 2, r.Count(rig.ParkedHead+" AND last_error LIKE '%time limit of 300ms%'"))
		close(wake)
		require.Error(t, rig.Receive(t, lateWrite))
		require.Zero(t, r.Count("effects"))
	}, rig.RetriedByHand)
}

func TestAHandlerMayHaveAnyTimeLimit(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		ctx, cancel := context.WithTimeout(t.Context(), rig.Patience/6)
		defer cancel()
		inbox := r.FeedLoans(rig.Apply, millrace.HandlerTimeout(math.MaxInt64))
		require.NoError(t, inbox.Deliver(ctx, "a", "1"))
		require.Equal(t, []string{"1"}, r.Effects("a"))
	})
}

// handleStuckOnce registers, on each rig, a handler whose very first call waits to be cancelled.
// Any failure that counted would park the event, and the time limit is out of reach.
func handleStuckOnce(rigs ...*rig.Rig) (stuck <-chan struct{}) {
	entered := make(chan struct{})
	var calls atomic.Int32
	for _, r := range rigs {
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := rig.Apply(ctx, tx, e); err != nil || calls.Add(1) > 1 {
				return err
			}
			close(entered)
			<-ctx.Done()
			return millrace.Permanent(ctx.Err())
		}, millrace.HandlerAttempts(1), millrace.HandlerTimeout(time.Hour))
	}
	return entered
}

func TestARebalanceOrAShutdownCancelsAHandlerAndParksNothing(t *testing.T) {
	t.Parallel()
	for _, cause := range []string{"rebalance", "shutdown"} {
		t.Run(cause, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				heir := r.Replica()
				stuck := handleStuckOnce(r, heir)
				events, want := rig.Series("a", 3)
				r.Publish(events...)
				forwarder := r.Replica()
				stopForwarding := forwarder.Start()
				r.AwaitCount(0, rig.PendingRows) // on SQLite the stuck handler keeps all other writers waiting
				stopForwarding()
				stop := r.Start()
				rig.Receive(t, stuck)
				if cause == "shutdown" {
					stop()
				}
				heir.Start()
				r.AwaitCount(3, "millrace_inbox")
				require.Equal(t, want, r.Effects("a"))
				require.NotContains(t, r.Logs.String(), "a handler failed")
			}, rig.RetriedByHand)
		})
	}
}

func TestAShutdownDuringARetrySpendsNoAttempt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		broken := r.Replica()
		inbox := broken.FeedLoans(rig.FailingOn("1").Handle, millrace.HandlerAttempts(1))
		require.NoError(t, errors.Join(inbox.Deliver(t.Context(), "a", "1"), broken.Close()))
		r.RetryParked()
		stuck := handleStuckOnce(r)
		stop := r.Start()
		rig.Receive(t, stuck)
		stop()
		require.Equal(t, 1, r.Count(rig.ParkedHead+" AND attempts = 1 AND tried_at IS NULL"))
		require.Zero(t, r.Count("effects"))
	}, rig.RetriedByHand)
}

func TestAnUnreachableDatabaseSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	for name, next := range map[string]func(context.Context, *millrace.Tx, millrace.Event) error{
		"at a write":    rig.Apply,
		"at the commit": func(context.Context, *millrace.Tx, millrace.Event) error { return nil },
		"at a Publish": func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			return tx.Publish(ctx, rig.Event("next", "1"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			url, err := server.NewDatabase(t.Context())
			require.NoError(t, err)
			r := rig.New(t, url, rig.RetriedByHand)
			var calls atomic.Int32
			inbox := r.FeedLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
				if calls.Add(1) > 1 {
					return rig.Apply(ctx, tx, e)
				}
				assert.NoError(t, server.Crash())
				return next(ctx, tx, e)
			}, millrace.HandlerAttempts(1))
			delivered := make(chan error, 1)
			go func() { delivered <- inbox.Deliver(t.Context(), "a", "1") }()
			r.AwaitLog("the inbox cannot use the database")
			require.NoError(t, server.Restart())
			require.NoError(t, rig.Receive(t, delivered))
			require.NotContains(t, r.Logs.String(), "a handler failed")
			require.Equal(t, []string{"1"}, r.Effects("a"))
		})
	}
}

func TestAHandlerThatAlwaysBreaksItsConnectionParksInTheEnd(t *testing.T) {
	r := rig.OnPostgres(t, rig.RetriedByHand)
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		_, err := tx.ExecContext(ctx, "SELECT pg_terminate_backend(pg_backend_pid())")
		return err
	})
	r.Publish(rig.Event("a", "1"))
	r.Start()
	r.AwaitCount(1, rig.ParkedHead)
}

func TestAnEventWhoseCommitIsRefusedParks(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("CREATE TABLE people (id integer PRIMARY KEY, parent integer REFERENCES people DEFERRABLE INITIALLY DEFERRED)")
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			_, err := tx.ExecContext(ctx, "INSERT INTO people VALUES (1, 2)")
			return err
		})
		r.Publish(rig.Event("a", "1"))
		r.Start()
		r.AwaitCount(1, rig.ParkedHead+" AND lower(last_error) LIKE '%foreign key%'")
		require.Zero(t, r.Count("people"))
	}, rig.RetriedByHand)
}

// logHook lets a test act at the moment that a line is logged.
type logHook func(line string)

func (hook logHook) Write(line []byte) (int, error) {
	hook(string(line))
	return len(line), nil
}

func TestAnEvictedConsumerCannotParkWhatItsHeirApplied(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		heir := r.FeedLoans(rig.Apply)
		// The failure is logged after its rollback, and before the transaction that parks.
		takeOver := logHook(func(line string) {
			if strings.Contains(line, "a handler failed") {
				assert.NoError(t, heir.Deliver(t.Context(), "a", "1"))
			}
		})
		evicted, err := millrace.Open(t.Context(), r.Config, millrace.WithLogger(slog.New(slog.NewTextHandler(takeOver, nil))))
		require.NoError(t, err)
		defer evicted.Close()
		inbox := rig.Around(t, evicted).FeedLoans(rig.FailingOn("1").Handle, millrace.HandlerAttempts(1))
		require.NoError(t, inbox.Deliver(t.Context(), "a", "1"))
		require.Zero(t, r.Count("millrace_parked"))
		require.NoError(t, heir.Deliver(t.Context(), "a", "2"))
		require.Equal(t, []string{"1", "2"}, r.Effects("a"))
	}, rig.RetriedByHand)
}
