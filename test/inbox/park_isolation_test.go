package inbox_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestLiveEventsQueueWhileARetryHangs(t *testing.T) {
	r := rig.OnPostgres(t, rig.RetriedByHand, func(cfg *millrace.Config) { cfg.Inbox.Timeout = time.Hour })
	hanging, release := make(chan struct{}, 10), make(chan struct{})
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if r.Count("millrace_parked")+r.Count("effects") == 0 {
			return millrace.Permanent(rig.ErrBroken)
		}
		hanging <- struct{}{}
		select {
		case <-release:
		case <-ctx.Done():
		}
		return rig.Apply(ctx, tx, e)
	})
	r.Publish(rig.Named("a", "1")...)
	r.Start()
	r.AwaitCount(1, "millrace_parked")
	r.RetryParked()
	rig.Receive(t, hanging)
	r.Publish(rig.Named("a", "2", "3", "4")...)
	r.AwaitCount(4, "millrace_parked")
	r.SkipParked("3")
	close(release)
	r.AwaitCount(3, "effects")
	require.Equal(t, []string{"1", "2", "4"}, r.Effects("a"))
}

func TestOneConsumerNameCannotFeedTwoHandlersOfATopic(t *testing.T) {
	r := rig.OnPostgres(t)
	r.RouteLoans(rig.Apply)
	_, err := r.NewSubscriber("ledger").Subscribe(t.Context(), rig.Loans)
	require.ErrorContains(t, err, "already handles")
}

func TestMostAggregatesOfAMissingTopicRestUntilItAppears(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var events []millrace.Event
		for i := range 200 {
			events = append(events, millrace.Event{Topic: "late", Key: fmt.Sprint(i), Type: "T"})
		}
		r.Publish(events...)
		r.Exec("UPDATE millrace_outbox SET attempts = 50")
		r.Start()
		r.AwaitCount(200, "millrace_outbox WHERE attempts > 50")
		soon := time.Now().Add(10 * time.Minute).UTC().Format("2006-01-02T15:04:05.000Z")
		require.Equal(t, 10, r.Count("millrace_outbox WHERE next_attempt_at < '"+soon+"'"))

		require.NoError(t, r.Kafka.CreateTopic("late", 1, nil))
		r.Await("one aggregate's success to wake the rest", func() bool {
			r.Exec("UPDATE millrace_outbox SET next_attempt_at = NULL WHERE aggregate_key = '0'")
			return r.Count(rig.PendingRows) == 0
		})
	}, func(cfg *millrace.Config) { cfg.Forwarder.Backoff.Max = 8 * time.Minute })
}

func TestSkippingAReplayLeavesTheEventSent(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Publish(rig.Named("a", "1")...)
		stop := r.Start()
		r.Drained()
		stop()
		operator, first := r.Operator(), admin.Selection{IDs: []string{"1"}}
		sent, err := operator.ShowOutbox(t.Context(), first)
		require.NoError(t, err)
		for range 2 {
			replayed, err := operator.Replay(t.Context(), outboxstore.Replay{Key: "a"}, false)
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
