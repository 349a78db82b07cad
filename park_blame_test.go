package millrace_test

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
)

func TestAHandlerThatPassesItsTimeLimitParksAndWritesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		wake, lateWrite := make(chan struct{}), make(chan error, 1)
		inbox := r.Inbox("ledger", loans, millrace.HandlerAttempts(1), millrace.HandlerTimeout(300*time.Millisecond))(
			asWatermillHandler(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
				err := apply(ctx, tx, e)
				if e.Key == "deaf" {
					<-wake
					lateWrite <- apply(context.WithoutCancel(ctx), tx, e)
				}
				<-ctx.Done()
				return err // success comes too late
			}))
		require.NoError(t, deliverTo(t.Context(), inbox, "slow", "1"))
		require.NoError(t, deliverTo(t.Context(), inbox, "deaf", "2"))
		require.Equal(t, 2, r.count(parkedHead+" AND last_error LIKE '%time limit of 300ms%'"))
		close(wake)
		require.Error(t, receive(t, lateWrite))
		require.Zero(t, r.count("effects"))
	}, retriedByHand)
}

func TestAHandlerMayHaveAnyTimeLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithTimeout(t.Context(), patience/6)
		defer cancel()
		inbox := r.Inbox("ledger", loans, millrace.HandlerTimeout(math.MaxInt64))(asWatermillHandler(apply))
		require.NoError(t, deliverTo(ctx, inbox, "a", "1"))
		require.Equal(t, []string{"1"}, r.effects("a"))
	})
}

// handleStuckOnce registers, on each rig, a handler whose very first call waits to be cancelled.
// Any failure that counted would park the event, and the time limit is out of reach.
func handleStuckOnce(rigs ...*rig) (stuck <-chan struct{}) {
	entered := make(chan struct{})
	var calls atomic.Int32
	for _, r := range rigs {
		r.handle(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if err := apply(ctx, tx, e); err != nil || calls.Add(1) > 1 {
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
			onBoth(t, func(t *testing.T, r *rig) {
				heir := r.replica()
				stuck := handleStuckOnce(r, heir)
				events, want := series("a", 3)
				r.publish(events...)
				forwarder := r.replica()
				stopForwarding := forwarder.start()
				r.awaitCount(0, pendingRows) // on SQLite the stuck handler keeps all other writers waiting
				stopForwarding()
				stop := r.start()
				receive(t, stuck)
				if cause == "shutdown" {
					stop()
				}
				heir.start()
				r.awaitCount(3, "millrace_inbox")
				require.Equal(t, want, r.effects("a"))
				require.NotContains(t, r.logs.String(), "a handler failed")
			}, retriedByHand)
		})
	}
}

func TestAShutdownDuringARetrySpendsNoAttempt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		broken := r.replica()
		inbox := broken.Inbox("ledger", loans, millrace.HandlerAttempts(1))(asWatermillHandler(failingOn("1").handle))
		require.NoError(t, errors.Join(deliverTo(t.Context(), inbox, "a", "1"), broken.Close()))
		r.retryParked()
		stuck := handleStuckOnce(r)
		stop := r.start()
		receive(t, stuck)
		stop()
		require.Equal(t, 1, r.count(parkedHead+" AND attempts = 1 AND tried_at IS NULL"))
		require.Zero(t, r.count("effects"))
	}, retriedByHand)
}

func TestAnUnreachableDatabaseSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	for name, next := range map[string]func(context.Context, *millrace.Tx, millrace.Event) error{
		"at a write":    apply,
		"at the commit": func(context.Context, *millrace.Tx, millrace.Event) error { return nil },
		"at a Publish": func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			return tx.Publish(ctx, event("next", "1"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			url, err := server.NewDatabase(t.Context())
			require.NoError(t, err)
			r := newRig(t, url, retriedByHand)
			var calls atomic.Int32
			inbox := r.Inbox("ledger", loans, millrace.HandlerAttempts(1))(
				asWatermillHandler(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
					if calls.Add(1) > 1 {
						return apply(ctx, tx, e)
					}
					assert.NoError(t, server.Crash())
					return next(ctx, tx, e)
				}))
			delivered := make(chan error, 1)
			go func() { delivered <- deliverTo(t.Context(), inbox, "a", "1") }()
			r.awaitLog("the inbox cannot use the database")
			require.NoError(t, server.Restart())
			require.NoError(t, receive(t, delivered))
			require.NotContains(t, r.logs.String(), "a handler failed")
			require.Equal(t, []string{"1"}, r.effects("a"))
		})
	}
}

func TestAHandlerThatAlwaysBreaksItsConnectionParksInTheEnd(t *testing.T) {
	r := onPostgres(t, retriedByHand)
	r.handle(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		_, err := tx.ExecContext(ctx, "SELECT pg_terminate_backend(pg_backend_pid())")
		return err
	})
	r.publish(event("a", "1"))
	r.start()
	r.awaitCount(1, parkedHead)
}

func TestAnEventWhoseCommitIsRefusedParks(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.exec("CREATE TABLE people (id integer PRIMARY KEY, parent integer REFERENCES people DEFERRABLE INITIALLY DEFERRED)")
		r.handle(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
			_, err := tx.ExecContext(ctx, "INSERT INTO people VALUES (1, 2)")
			return err
		})
		r.publish(event("a", "1"))
		r.start()
		r.awaitCount(1, parkedHead+" AND lower(last_error) LIKE '%foreign key%'")
		require.Zero(t, r.count("people"))
	}, retriedByHand)
}

// logHook lets a test act at the moment that a line is logged.
type logHook func(line string)

func (hook logHook) Write(line []byte) (int, error) {
	hook(string(line))
	return len(line), nil
}

func TestAnEvictedConsumerCannotParkWhatItsHeirApplied(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		heir := r.Inbox("ledger", loans)(asWatermillHandler(apply))
		// The failure is logged after its rollback, and before the transaction that parks.
		takeOver := logHook(func(line string) {
			if strings.Contains(line, "a handler failed") {
				assert.NoError(t, deliverTo(t.Context(), heir, "a", "1"))
			}
		})
		evicted, err := millrace.Open(t.Context(), r.cfg, millrace.WithLogger(slog.New(slog.NewTextHandler(takeOver, nil))))
		require.NoError(t, err)
		defer evicted.Close()
		inbox := evicted.Inbox("ledger", loans, millrace.HandlerAttempts(1))(asWatermillHandler(failingOn("1").handle))
		require.NoError(t, deliverTo(t.Context(), inbox, "a", "1"))
		require.Zero(t, r.count("millrace_parked"))
		require.NoError(t, deliverTo(t.Context(), heir, "a", "2"))
		require.Equal(t, []string{"1", "2"}, r.effects("a"))
	}, retriedByHand)
}
