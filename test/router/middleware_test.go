package router_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/metrics"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestEachCallThatRetryMakesIsATransactionOfItsOwn(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var calls atomic.Int32
		feed := make(rig.Feed)
		route(r, booking(func(millrace.Event) error {
			if calls.Add(1) == 1 {
				return rig.ErrBroken
			}
			return nil
		}), under(middleware.Retry{MaxRetries: 1}.Middleware), millrace.HandlerSource(feed), millrace.HandlerAttempts(1))
		require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
		require.Equal(t, booked("1"), r.Effects("a"))
	}, rig.RetriedByHand)
}

func TestAnEventThatPoisonQueueCopiesCommitsNothingAndStaysParked(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h, feed := rig.FailingOn("1"), make(rig.Feed)
		poison, copies := poisonQueue(t)
		route(r, h.Handle, under(poison), millrace.HandlerSource(feed), millrace.HandlerAttempts(1))
		require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
		require.Equal(t, rig.ErrBroken.Error(), rig.Receive(t, copies).Metadata[middleware.ReasonForPoisonedKey])
		require.Zero(t, r.Count("effects"))

		h.Set("1", nil)
		require.NoError(t, feed.Deliver(t.Context(), "a", "1")) // as a requeuer would
		require.Equal(t, 1, r.Count(rig.ParkedHead))
		r.RetryParked()
		r.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, []string{"1"}, r.Effects("a"))
	}, rig.RetriedByHand)
}

type tenantKey struct{}

func TestAParkedEventIsRetriedThroughTheRoutersMiddleware(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		h := rig.FailingOn("1 of acme")
		tenant := before(func(msg *message.Message) { msg.SetContext(context.WithValue(msg.Context(), tenantKey{}, "acme")) })
		route(r, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			deadline, _ := ctx.Deadline()
			assert.Greater(t, time.Until(deadline), time.Hour, "Timeout was passed over")
			name, _ := ctx.Value(tenantKey{}).(string)
			return h.Handle(ctx, tx, rig.Event(e.Key, string(e.Payload)+" of "+name))
		}, under(tenant, middleware.Timeout(2*time.Hour)), millrace.HandlerBatch(10))
		r.Publish(append(rig.Named("a", "1", "2", "3"), rig.Named("b", "4")...)...)
		r.Start()
		r.AwaitCount(3, rig.ParkedRows)
		awaitEffects(r, "b", "4 of acme")
		h.Set("1 of acme", nil)
		r.RetryParked()
		awaitEffects(r, "a", "1 of acme", "2 of acme", "3 of acme")
	}, rig.RetriedByHand)
}

// counts gives Watermill's counts of handler calls and of messages, by outcome.
func counts(t *testing.T, registry *prometheus.Registry) map[string]int {
	families, err := registry.Gather()
	require.NoError(t, err)
	counted := map[string]int{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if !strings.HasSuffix(label.GetName(), "_name") {
					counted[label.GetName()+"="+label.GetValue()] += int(metric.GetHistogram().GetSampleCount()) + int(metric.GetCounter().GetValue())
				}
			}
		}
	}
	return counted
}

func TestWatermillsMetricsCountAnEventThatParksAsAFailure(t *testing.T) {
	t.Parallel()
	r, registry, feed := rig.New(t, dbtest.SQLite(t), rig.RetriedByHand), prometheus.NewRegistry(), make(rig.Feed)
	router, h := r.NewRouter(), rig.FailingOn("1")
	metrics.NewPrometheusMetricsBuilder(registry, "", "").AddPrometheusRouterMetrics(router)
	router.AddMiddleware(middleware.Retry{MaxRetries: 2}.Middleware)
	router.AddConsumerHandler("ledger", rig.Loans, r.NewSubscriber("ledger", millrace.HandlerSource(feed), millrace.HandlerAttempts(2)), rig.AsWatermillHandler(h.Handle))
	r.StartRouter(router)
	require.NoError(t, feed.Deliver(t.Context(), "a", "1"))
	require.NoError(t, feed.Deliver(t.Context(), "b", "2"))
	require.Equal(t, 6, h.Called("1"))
	rig.AwaitEqual(t, map[string]int{"success=false": 2, "acked=nacked": 2, "success=true": 1, "acked=acked": 1}, func() map[string]int { return counts(t, registry) })
}

func TestAStopDuringAHandlerPoisonsAndParksNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		poison, copies := poisonQueue(t)
		feed, entered, nacked := make(rig.Feed), make(chan struct{}), make(chan error)
		stop := route(r, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			assert.NoError(t, rig.Apply(ctx, tx, e))
			close(entered)
			<-ctx.Done()
			return ctx.Err()
		}, under(poison, middleware.Retry{MaxRetries: 3}.Middleware), millrace.HandlerSource(feed), millrace.HandlerAttempts(1))
		go func() { nacked <- feed.Deliver(t.Context(), "a", "1") }()
		rig.Receive(t, entered)
		stop()
		require.ErrorIs(t, rig.Receive(t, nacked), rig.ErrNacked)
		require.Empty(t, copies)
		require.NoError(t, r.FeedLoans(rig.Apply).Deliver(t.Context(), "a", "1"))
		require.Equal(t, []string{"1"}, r.Effects("a"))
	}, rig.RetriedByHand)
}

func TestAnOutagePoisonsAndParksNothing(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	r := rig.New(t, server.URL(), rig.RetriedByHand)
	poison, copies := poisonQueue(t)
	var calls, deliveries atomic.Int32
	feed, acked := make(rig.Feed), make(chan error, 1)
	route(r, booking(func(millrace.Event) error {
		if calls.Add(1) == 1 {
			assert.NoError(t, server.Crash())
		}
		return nil
	}), under(poison, before(func(*message.Message) { deliveries.Add(1) })), millrace.HandlerSource(feed), millrace.HandlerAttempts(1))
	go func() { acked <- feed.Deliver(t.Context(), "a", "1") }()
	r.Await("tries during the outage", func() bool { return deliveries.Load() > 2 || len(acked) > 0 })
	require.Empty(t, acked)
	require.NoError(t, server.Restart())
	require.NoError(t, rig.Receive(t, acked))
	require.Empty(t, copies)
	require.Equal(t, booked("1"), r.Effects("a"))
}

func TestAnEventThatMiddlewareAcksUnseenComesAgainWithAnAlarm(t *testing.T) {
	t.Parallel()
	r, feed, acked := rig.New(t, dbtest.SQLite(t), rig.QuickAlarms), make(rig.Feed), make(chan error, 1)
	var admitted atomic.Bool
	route(r, rig.Apply, under(func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			if admitted.Load() {
				return next(msg)
			}
			return nil, nil
		}
	}), millrace.HandlerSource(feed), millrace.HandlerAttempts(1))
	go func() { acked <- feed.Deliver(t.Context(), "a", "1") }()
	require.Contains(t, r.AwaitLog(`alarm=stall loop="inbox ledger`), "return nil from the handler")
	require.Empty(t, acked)
	admitted.Store(true)
	require.NoError(t, rig.Receive(t, acked))
	require.Equal(t, []string{"1"}, r.Effects("a"))
}

func TestARepeatThatDeduplicatorKeepsBackIsFinishedAtOnce(t *testing.T) {
	t.Parallel()
	r, feed := rig.New(t, dbtest.SQLite(t)), make(rig.Feed)
	route(r, rig.Apply, under(deduplicator(1000)), millrace.HandlerSource(feed))
	for _, value := range []string{"1", "1", "2"} {
		require.NoError(t, feed.Deliver(t.Context(), "a", value))
	}
	require.Equal(t, []string{"1", "2"}, r.Effects("a"))
}
