package inbox_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/sony/gobreaker"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// around makes middleware of fn.
func around(fn func(msg *message.Message, next func() error) error) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			return nil, fn(msg, func() error {
				_, err := next(msg)
				return err
			})
		}
	}
}

func TestOnlyACommitOrParkingFinishesAnEventWhateverMiddlewareDoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		wrap  message.HandlerMiddleware
		calls int // of the bad event, in two attempts
	}{
		"Throttle":     {middleware.NewThrottle(500, time.Second).Middleware, 2},
		"Retry":        {middleware.Retry{MaxRetries: 2}.Middleware, 6},
		"InstantAck":   {middleware.InstantAck, 2},
		"swallowing":   {around(func(_ *message.Message, next func() error) error { _ = next(); return nil }), 2},
		"failing late": {around(func(_ *message.Message, next func() error) error { return errors.Join(next(), errors.New("late")) }), 2},
		"panicking":    {around(func(_ *message.Message, next func() error) error { panic(next()) }), 2},
		"repeating":    {around(func(_ *message.Message, next func() error) error { return errors.Join(next(), next()) }), 4},
	} {
		t.Run(name, func(t *testing.T) {
			l, h, values := newLane(rig.OnPostgres(t, rig.RetriedByHand)), rig.FailingOn("a-2", "a-3"), rounds(4, "a", "b")
			l.write(values...)
			l.consume(sideBySide, h.Handle, millrace.HandlerMiddleware(c.wrap), millrace.HandlerAttempts(2))
			l.AwaitCount(3, rig.ParkedRows)
			require.Equal(t, c.calls, h.Called("a-2"))

			h.Set("a-2", nil)
			l.RetryParked()
			l.AwaitCount(1, rig.ParkedHead+" AND event_id = 'a-3' AND attempts = 2 AND last_error LIKE '%broken%'")
			require.Equal(t, c.calls, h.Called("a-3"))
			l.awaitExactly(without(values, "a-3", "a-4")...)
		})
	}
}

func TestWatermillsTimeoutCutsAHandlerShortAndSpendsAnAttempt(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		l := newLane(r)
		l.write("a-1")
		l.consume(oneAtATime, hangingOn("a-1"), millrace.HandlerAttempts(1), millrace.HandlerTimeout(time.Hour),
			millrace.HandlerMiddleware(middleware.Retry{MaxRetries: 1}.Middleware, middleware.Timeout(300*time.Millisecond)))
		l.AwaitCount(1, rig.ParkedHead+" AND attempts = 1 AND last_error LIKE '%deadline%'")
	})
}

func TestAnOpenCircuitBreakerSpendsNoAttempt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		l, h := newLane(r), rig.FailingOn("a-1")
		breaker := middleware.NewCircuitBreaker(gobreaker.Settings{Timeout: time.Second, ReadyToTrip: func(gobreaker.Counts) bool {
			h.Set("a-1", nil)
			return true
		}})
		l.write(rounds(3, "a", "b")...)
		l.consume(sideBySide, h.Handle, millrace.HandlerMiddleware(breaker.Middleware), millrace.HandlerAttempts(2))
		l.awaitEnd()
		l.awaitExactly(rounds(3, "a", "b")...)
		require.Contains(t, l.Logs.String(), "circuit breaker is open")
	}, rig.RetriedByHand)
}

func TestARefusalSpendsNoAttemptAndIsAnAlarmWhileItLasts(t *testing.T) {
	t.Parallel()
	for name, refuse := range map[string]func() error{
		"error":   func() error { return errors.New("not now") },
		"silence": func() error { return nil },
		"panic":   func() error { panic("not now") },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLane(rig.OnPostgres(t, rig.QuickAlarms, rig.RetriedByHand))
			l.parkBehindFirsts("a-1", "a-2")
			l.RetryParked()
			l.write("b-1")
			var admitted atomic.Value
			l.consume(oneAtATime, rig.Apply, millrace.HandlerAttempts(1), millrace.HandlerMiddleware(around(func(msg *message.Message, next func() error) error {
				if admitted.Load() == "all" || admitted.Load() == msg.UUID {
					return next()
				}
				return refuse()
			})))
			require.Contains(t, l.AwaitLog(`alarm=stall loop="inbox ledger`), "middleware kept the event")
			require.EqualValues(t, 2, l.Offset())
			admitted.Store("b-1")
			l.awaitEnd()
			l.AwaitWarning("stalled", true)
			require.Equal(t, []string{"1", "0"}, l.Column("SELECT attempts FROM millrace_parked ORDER BY seq"))

			admitted.Store("all")
			l.awaitExactly("a-1", "a-2", "b-1")
			l.AwaitWarning("stalled", false)
		})
	}
}

func TestSkippingAParkedEventThatMiddlewareRefusesFreesItsQueue(t *testing.T) {
	rig.OnBoth(t, func(_ *testing.T, r *rig.Rig) {
		l := newLane(r)
		l.parkBehindFirsts("a-1", "a-2")
		l.RetryParked()
		l.consume(oneAtATime, rig.Apply, millrace.HandlerMiddleware(around(func(msg *message.Message, next func() error) error {
			if string(msg.Payload) != "a-2" {
				return errors.New("unreadable")
			}
			return next()
		})))
		l.AwaitLog("unreadable")
		l.SkipParked("a-1")
		l.awaitExactly("a-2")
	}, rig.RetriedByHand)
}

func TestMiddlewareCanAmendAnEventOrParkIt(t *testing.T) {
	type tenantKey struct{}
	l := newLane(rig.OnPostgres(t))
	l.write("a-1", "b-1")
	l.consume(oneAtATime, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		tenant, _ := ctx.Value(tenantKey{}).(string)
		return rig.Apply(ctx, tx, rig.Event(e.Key, string(e.Payload)+e.Headers["by"]+tenant))
	}, millrace.HandlerMiddleware(around(func(msg *message.Message, next func() error) error {
		if msg.UUID == "a-1" {
			return millrace.Permanent(errors.New("forged"))
		}
		msg.Payload, msg.Metadata["by"] = []byte("b-opened"), " by clerk"
		msg.SetContext(context.WithValue(msg.Context(), tenantKey{}, " of acme"))
		return next()
	})))
	l.awaitExactly("b-opened by clerk of acme")
	require.Equal(t, 1, l.Count(rig.ParkedHead+" AND last_error LIKE '%forged%'"))
}
