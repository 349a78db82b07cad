package millrace_test

import (
	"context"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestAnEventParksAfterItsAttemptsAndOnlyItsAggregateQueues(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.kafka.CreateTopic("narrow", 1, nil))
		h := failingOn("a2")
		require.NoError(t, r.Handle("ledger", "narrow", h.handle, millrace.HandlerAttempts(3)))
		r.start()
		for _, events := range [][]millrace.Event{named("a", "a1", "a2", "a3", "a2", "a4"), named("b", "b1", "b2")} {
			for i := range events {
				events[i].Topic = "narrow"
			}
			r.publish(events...)
			r.awaitCount(0, pendingRows)
		}
		r.awaitCount(1, "effects WHERE value = 'b2'")
		require.Equal(t, []string{"a1"}, r.effects("a"))
		require.Equal(t, []string{"a2 3 the handler is broken", "a3 0 ", "a4 0 "},
			r.column("SELECT event_id || ' ' || attempts || ' ' || coalesce(last_error, '') FROM millrace_parked ORDER BY seq"))
		require.Equal(t, []int{3, 0}, []int{h.called("a2"), h.called("a3")})
		r.awaitLog("parked an event")
	}, retriedByHand)
}

func TestAPermanentFailureParksAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn()
		h.set("a1", millrace.Permanent(errBroken))
		r.handle(h.handle)
		r.publish(named("a", "a1")...)
		r.start()
		r.awaitCount(1, parkedHead+" AND attempts = 1")
		require.Equal(t, 1, h.called("a1"))
		require.Zero(t, r.count("effects"))
	}, retriedByHand)
}

func TestParkedEventsAreRetriedOnTheTimerInOrderUnderLiveTraffic(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("1")
		for _, instance := range []*rig{r, r.replica()} {
			instance.handle(h.handle, millrace.HandlerAttempts(1))
			instance.start()
		}
		events, want := series("a", 80)
		r.publish(events[:20]...)
		r.awaitCount(20, parkedRows)
		r.awaitCount(1, parkedHead+" AND attempts > 3")
		h.set("1", nil)
		for _, e := range events[20:] {
			r.publish(e)
		}
		r.awaitCount(len(want), "effects")
		require.Equal(t, want, r.effects("a"))
		require.Zero(t, r.count("millrace_parked"))
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = 20 * time.Millisecond })
}

func TestAnOperatorsRetryWorksAfterARestartAndStopsAtTheNextFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("a1", "a3", "b1")
		r.handle(h.handle)
		stop := r.start()
		r.publish(append(named("a", "a1", "a2", "a3", "a4"), named("b", "b1")...)...)
		r.awaitCount(5, parkedRows)
		stop()

		h.set("a1", nil)
		h.set("b1", nil)
		r = r.replica()
		r.handle(h.handle)
		r.start()
		r.retryParked("a4")
		r.awaitCount(1, parkedHead+" AND event_id = 'a3' AND tried_at IS NOT NULL")
		require.Equal(t, []string{"a1", "a2"}, r.effects("a"))
		require.Equal(t, r.cfg.Inbox.Attempts, h.called("a3"), "an event that only queued gets its full attempts")
		require.Empty(t, r.effects("b"), "nobody asked for it")

		h.set("a3", nil)
		r.retryParked()
		r.publish(named("a", "a1", "a5")...)
		r.awaitCount(1, "effects WHERE value = 'a5'")
		r.awaitCount(0, parkedRows)
		require.Equal(t, []string{"a1", "a2", "a3", "a4", "a5"}, r.effects("a"))
		require.Equal(t, []string{"b1"}, r.effects("b"))
	}, retriedByHand)
}

func TestSkippingAQueuedEventKeepsTheQueueAndSkippingTheHeadFreesIt(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("a1")
		r.handle(h.handle)
		r.start()
		r.publish(named("a", "a1", "a2", "a3", "a4")...)
		r.awaitCount(4, parkedRows)
		r.skipParked("a3")
		require.Equal(t, []string{"a1"}, r.column("SELECT event_id FROM "+parkedHead))

		r.skipParked("a1")
		h.set("a1", nil)
		r.publish(named("a", "a1", "a3", "a5")...)
		r.awaitCount(1, "effects WHERE value = 'a5'")
		require.Equal(t, []string{"a2", "a4", "a5"}, r.effects("a"), "a repeat of a skipped event stays skipped")
		require.Equal(t, []string{"a1", "a3"}, r.column("SELECT event_id FROM millrace_parked WHERE skipped_at IS NOT NULL ORDER BY seq"))
	}, retriedByHand)
}

func TestAParkedKeylessEventHoldsUpNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("x", "y")
		r.handle(h.handle)
		r.start()
		r.publish(named("", "x", "y")...)
		r.awaitCount(2, parkedHead)
		r.publish(named("", "z")...)
		r.awaitCount(1, "effects")
		h.set("y", nil)
		r.retryParked()
		r.awaitCount(1, parkedRows)
		require.Equal(t, []string{"z", "y"}, r.effects(""))
	}, retriedByHand)
}

// routeWithInbox runs a router such as a user would write, with stock watermill-kafka and without Client.Run.
func (r *rig) routeWithInbox(handler message.HandlerFunc) (stop func()) {
	t, cfg := r.t, kafka.DefaultSaramaSubscriberConfig()
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: r.cfg.Kafka.Brokers, ConsumerGroup: "own", Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: cfg,
	}, watermill.NopLogger{})
	require.NoError(t, err)
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	require.NoError(t, err)
	router.AddConsumerHandler("ledger", loans, subscriber, func(msg *message.Message) error {
		_, err := handler(msg)
		return err
	}).AddMiddleware(r.Inbox("ledger", loans))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- router.Run(ctx) }()
	return func() {
		cancel()
		assert.NoError(t, receive(t, ended))
		assert.NoError(t, subscriber.Close())
		assert.NoError(t, r.Close())
	}
}

func TestParkingWorksUnderInboxInAUsersOwnRouter(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		h := failingOn("a1")
		r.start()
		stop := r.replica().routeWithInbox(asWatermillHandler(h.handle))
		r.publish(append(named("a", "a1", "a2", "a2", "a3"), named("b", "b1")...)...)
		r.awaitCount(3, parkedRows)
		r.awaitCount(1, "effects WHERE aggregate = 'b'")
		stop()

		h.set("a1", nil)
		defer r.replica().routeWithInbox(asWatermillHandler(h.handle))()
		r.awaitCount(0, parkedRows) // with no new message to prompt it
		r.publish(named("a", "a1", "a4")...)
		r.awaitCount(1, "effects WHERE value = 'a4'")
		require.Equal(t, []string{"a1", "a2", "a3", "a4"}, r.effects("a"))
	}, func(cfg *millrace.Config) { cfg.Inbox.RetryParked = 100 * time.Millisecond })
}
