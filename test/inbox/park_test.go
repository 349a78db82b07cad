package inbox_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestAnEventParksAfterItsAttemptsAndOnlyItsAggregateQueues(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("narrow", 1, nil))
		h := rig.FailingOn("a2")
		require.NoError(t, r.Handle("ledger", "narrow", h.Handle, millrace.HandlerAttempts(3)))
		r.Start()
		for _, events := range [][]millrace.Event{rig.Named("a", "a1", "a2", "a3", "a2", "a4"), rig.Named("b", "b1", "b2")} {
			for i := range events {
				events[i].Topic = "narrow"
			}
			r.Publish(events...)
			r.AwaitCount(0, rig.PendingRows)
		}
		r.AwaitCount(1, "effects WHERE value = 'b2'")
		require.Equal(t, []string{"a1"}, r.Effects("a"))
		require.Equal(t, []string{"a2 3 the handler is broken", "a3 0 ", "a4 0 "},
			r.Column("SELECT event_id || ' ' || attempts || ' ' || coalesce(last_error, '') FROM millrace_parked ORDER BY seq"))
		require.Equal(t, []int{3, 0}, []int{h.Called("a2"), h.Called("a3")})
		r.AwaitLog("parked an event")
	}, rig.RetriedByHand)
}

func TestAPermanentFailureParksAtOnce(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn()
		h.Set("a1", millrace.Permanent(rig.ErrBroken))
		r.HandleLoans(h.Handle)
		r.Publish(rig.Named("a", "a1")...)
		r.Start()
		r.AwaitCount(1, rig.ParkedHead+" AND attempts = 1")
		require.Equal(t, 1, h.Called("a1"))
		require.Zero(t, r.Count("effects"))
	}, rig.RetriedByHand)
}

func TestParkedEventsAreRetriedOnTheTimerInOrderUnderLiveTraffic(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("1")
		for _, instance := range []*rig.Rig{r, r.Replica()} {
			instance.HandleLoans(h.Handle, millrace.HandlerAttempts(1))
			instance.Start()
		}
		events, want := rig.Series("a", 80)
		r.Publish(events[:20]...)
		r.AwaitCount(20, rig.ParkedRows)
		r.AwaitCount(1, rig.ParkedHead+" AND attempts > 3")
		h.Set("1", nil)
		for _, e := range events[20:] {
			r.Publish(e)
		}
		r.AwaitCount(len(want), "effects")
		require.Equal(t, want, r.Effects("a"))
		require.Zero(t, r.Count("millrace_parked"))
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = 20 * time.Millisecond })
}

func TestAnOperatorsRetryWorksAfterARestartAndStopsAtTheNextFailure(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("a1", "a3", "b1")
		r.HandleLoans(h.Handle)
		stop := r.Start()
		r.Publish(append(rig.Named("a", "a1", "a2", "a3", "a4"), rig.Named("b", "b1")...)...)
		r.AwaitCount(5, rig.ParkedRows)
		stop()

		h.Set("a1", nil)
		h.Set("b1", nil)
		r = r.Replica()
		r.HandleLoans(h.Handle)
		r.Start()
		r.RetryParked("a4")
		r.AwaitCount(1, rig.ParkedHead+" AND event_id = 'a3' AND tried_at IS NOT NULL")
		require.Equal(t, []string{"a1", "a2"}, r.Effects("a"))
		require.Equal(t, r.Config.Inbox.Attempts, h.Called("a3"), "an event that only queued gets its full attempts")
		require.Empty(t, r.Effects("b"), "nobody asked for it")

		h.Set("a3", nil)
		r.RetryParked()
		r.Publish(rig.Named("a", "a1", "a5")...)
		r.AwaitCount(1, "effects WHERE value = 'a5'")
		r.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, []string{"a1", "a2", "a3", "a4", "a5"}, r.Effects("a"))
		require.Equal(t, []string{"b1"}, r.Effects("b"))
	}, rig.RetriedByHand)
}

func TestSkippingAQueuedEventKeepsTheQueueAndSkippingTheHeadFreesIt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("a1")
		r.HandleLoans(h.Handle)
		r.Start()
		r.Publish(rig.Named("a", "a1", "a2", "a3", "a4")...)
		r.AwaitCount(4, rig.ParkedRows)
		r.SkipParked("a3")
		require.Equal(t, []string{"a1"}, r.Column("SELECT event_id FROM "+rig.ParkedHead))

		r.SkipParked("a1")
		h.Set("a1", nil)
		r.Publish(rig.Named("a", "a1", "a3", "a5")...)
		r.AwaitCount(1, "effects WHERE value = 'a5'")
		require.Equal(t, []string{"a2", "a4", "a5"}, r.Effects("a"), "a repeat of a skipped event stays skipped")
		require.Equal(t, []string{"a1", "a3"}, r.Column("SELECT event_id FROM millrace_parked WHERE skipped_at IS NOT NULL ORDER BY seq"))
	}, rig.RetriedByHand)
}

func TestAParkedKeylessEventHoldsUpNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("x", "y")
		r.HandleLoans(h.Handle)
		r.Start()
		r.Publish(rig.Named("", "x", "y")...)
		r.AwaitCount(2, rig.ParkedHead)
		r.Publish(rig.Named("", "z")...)
		r.AwaitCount(1, "effects")
		h.Set("y", nil)
		r.RetryParked()
		r.AwaitCount(1, rig.ParkedRows)
		require.Equal(t, []string{"z", "y"}, r.Effects(""))
	}, rig.RetriedByHand)
}

// routeWithInbox runs a router such as a user would write, with stock watermill-kafka and without Client.Run.
func routeWithInbox(r *rig.Rig, h *rig.FlawedHandler) (stop func()) {
	subscriber := stockSubscriber(r)
	stopRouter := r.RouteLoans(h.Handle, millrace.HandlerSource(subscriber))
	return func() {
		stopRouter()
		assert.NoError(r.T, errors.Join(r.Close(), subscriber.Close()))
	}
}

func TestParkingWorksOnAUsersOwnSubscriber(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("a1")
		r.Start()
		stop := routeWithInbox(r.Replica(), h)
		r.Publish(append(rig.Named("a", "a1", "a2", "a2", "a3"), rig.Named("b", "b1")...)...)
		r.AwaitCount(3, rig.ParkedRows)
		r.AwaitCount(1, "effects WHERE aggregate = 'b'")
		stop()

		h.Set("a1", nil)
		defer routeWithInbox(r.Replica(), h)()
		r.AwaitCount(0, rig.ParkedRows) // with no new message to prompt it
		r.Publish(rig.Named("a", "a1", "a4")...)
		r.AwaitCount(1, "effects WHERE value = 'a4'")
		require.Equal(t, []string{"a1", "a2", "a3", "a4"}, r.Effects("a"))
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = 100 * time.Millisecond })
}
