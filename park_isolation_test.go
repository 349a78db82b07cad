package millrace_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
)

func TestLiveEventsQueueWhileARetryHangs(t *testing.T) {
	r := onPostgres(t, retriedByHand, func(cfg *millrace.Config) { cfg.Inbox.Timeout = time.Hour })
	hanging, release := make(chan struct{}, 10), make(chan struct{})
	r.handle(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if r.count("millrace_parked")+r.count("effects") == 0 {
			return millrace.Permanent(errBroken)
		}
		hanging <- struct{}{}
		select {
		case <-release:
		case <-ctx.Done():
		}
		return apply(ctx, tx, e)
	})
	r.publish(named("a", "1")...)
	r.start()
	r.awaitCount(1, "millrace_parked")
	r.retryParked()
	receive(t, hanging)
	r.publish(named("a", "2", "3", "4")...)
	r.awaitCount(4, "millrace_parked")
	r.skipParked("3")
	close(release)
	r.awaitCount(3, "effects")
	require.Equal(t, []string{"1", "2", "4"}, r.effects("a"))
}

func TestAnInboxOnSeveralHandlersGivesParkedEventsOnlyToItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		own, other := failingOn("1"), failingOn()
		inbox := r.Inbox("ledger", loans)
		guarded := inbox(asWatermillHandler(own.handle))
		inbox(asWatermillHandler(other.handle))
		r.awaitLog("one Inbox is on several handlers")
		require.NoError(t, deliverTo(t.Context(), guarded, "a", "1"))
		own.set("1", nil)
		r.retryParked()
		r.awaitCount(1, "effects")
		require.Zero(t, other.called("1"))
	}, retriedByHand)
}

func TestMostAggregatesOfAMissingTopicRestUntilItAppears(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var events []millrace.Event
		for i := range 200 {
			events = append(events, millrace.Event{Topic: "late", Key: fmt.Sprint(i), Type: "T"})
		}
		r.publish(events...)
		r.exec("UPDATE millrace_outbox SET attempts = 50")
		r.start()
		r.awaitCount(200, "millrace_outbox WHERE attempts > 50")
		soon := time.Now().Add(10 * time.Minute).UTC().Format("2006-01-02T15:04:05.000Z")
		require.Equal(t, 10, r.count("millrace_outbox WHERE next_attempt_at < '"+soon+"'"))

		require.NoError(t, r.kafka.CreateTopic("late", 1, nil))
		r.await("a scout's success to wake the rest", func() bool {
			r.exec("UPDATE millrace_outbox SET next_attempt_at = NULL WHERE aggregate_key = '0'")
			return r.count(pendingRows) == 0
		})
	}, func(cfg *millrace.Config) { cfg.Forwarder.Backoff.Max = 8 * time.Minute })
}

func TestSkippingAReplayLeavesTheEventSent(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.publish(named("a", "1")...)
		stop := r.start()
		r.drained()
		stop()
		operator, first := r.inboxOperator(), admin.Selection{IDs: []string{"1"}}
		sent, err := operator.ShowOutbox(t.Context(), first)
		require.NoError(t, err)
		for range 2 {
			replayed, err := operator.Replay(t.Context(), store.Replay{Key: "a"}, false)
			require.NoError(t, err)
			require.EqualValues(t, 1, replayed.Count)
			_, err = operator.SkipOutbox(t.Context(), first)
			require.NoError(t, err)
		}
		after, err := operator.ShowOutbox(t.Context(), first)
		require.NoError(t, err)
		require.Equal(t, "sent", after.State)
		require.Equal(t, sent.SentAt, after.SentAt)
	})
}
