package millracetest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/millracetest"
)

// Each stage of one cascade is held in turn, and nothing else is pending meanwhile.
func TestSettleWaitsForEveryStageOfACascade(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t)
	reached, release := make(chan struct{}), make(chan struct{})
	hold := func() {
		select {
		case reached <- struct{}{}:
		case <-t.Context().Done():
		}
		select {
		case <-release:
		case <-t.Context().Done():
		}
	}
	type booked struct{}
	job := millrace.FireAndForget(s.Client, "pay", func(ctx context.Context, key string) error {
		hold()
		return s.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, event("paid", key)) })
	})
	millrace.On(s.Client, func(context.Context, booked) error {
		hold()
		enqueue(t, s, job)
		return nil
	})
	require.NoError(t, s.Handle("ledger", "loans", func(_ context.Context, tx *millrace.Tx, _ millrace.Event) error {
		return millrace.Raise(tx, booked{})
	}))
	require.NoError(t, s.Handle("audit", "paid", passOn("done")))
	require.NoError(t, s.Handle("mail", "paid", passOn("done")))
	publish(t, s, event("loans", "loan-1"))
	require.Error(t, s.TrySettle(briefly(t)))

	for _, stage := range []string{"domain event has not returned", `job "pay": due`} {
		<-reached
		require.ErrorContains(t, s.TrySettle(briefly(t)), stage)
		release <- struct{}{}
	}
	s.Settle()
	s.RequirePublished("done", event("done", "loan-1"), event("done", "loan-1"))
}

func TestSettleWaitsForAConsumerThatHasNotStarted(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t)
	publish(t, s, event("loans", "loan-1"))
	s.Settle()
	plugin := s.InboxPlugin()
	require.ErrorContains(t, s.TrySettle(briefly(t)), "a router has the inbox plugin, but is not running")
	router := message.NewDefaultRouter(nil)
	router.AddPlugin(plugin)
	r := rig.Around(t, s.Client)
	router.AddConsumerHandler("router", "loans", r.NewSubscriber("router", millrace.HandlerSource(make(rig.Feed))), rig.AsWatermillHandler(rig.Apply))
	r.StartRouter(router)
	require.ErrorContains(t, s.TrySettle(briefly(t)), `of topic "loans" for consumer "router": not handled yet`)
}

func TestSettleReturnsOnlyAfterTheLastHandler(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t)
	for hop := range 3 {
		require.NoError(t, s.Handle("relay", fmt.Sprint("hop", hop), passOn(fmt.Sprint("hop", hop+1))))
	}
	for round := 1; round <= 10; round++ {
		odd := event("hop0", "")
		odd.ID = fmt.Sprint("not\nprintable", round)
		publish(t, s, odd, odd, event("hop0", "loan-1"))
		s.Settle()
		require.Len(t, s.Published("hop3"), 2*round)
	}
}

func TestSettleFailsWithTheCauseOfAParkedEvent(t *testing.T) {
	t.Parallel()
	w := &watched{T: t}
	s := millracetest.New(w)
	require.NoError(t, s.Handle("ledger", "loans", func(context.Context, *millrace.Tx, millrace.Event) error { return errors.New("no such account") }))
	publish(t, s, event("loans", "loan-1"))
	require.Contains(t, w.failureOf(s.Settle), `for consumer "ledger": parked: no such account`)
}

func TestSettleHurriesRetriesAndFailsWithTheCauseOfAFailedRun(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t)
	job := millrace.FireAndForget(s.Client, "pay", func(ctx context.Context, _ string) error {
		run, _ := millrace.RunFrom(ctx)
		return fmt.Errorf("the bank refused attempt %d", run.Attempt)
	}, millrace.JobAttempts(3), millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
	enqueue(t, s, job)
	require.ErrorContains(t, s.TrySettle(t.Context()), `of job "pay": failed: the bank refused attempt 3`)
}

func TestSettleFailsOnAnEventThatCannotBeSent(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t, millracetest.Configure(func(cfg *millrace.Config) { cfg.Kafka.MaxMessageBytes = 10_000 }))
	_, err := s.DB().Exec("INSERT INTO millrace_outbox (topic, type, payload) VALUES ('loans', 'Changed', zeroblob(20000))")
	require.NoError(t, err)
	require.ErrorContains(t, s.TrySettle(t.Context()), "too large")
}

func TestSettleFailsIfTheClientCannotRun(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t)
	millrace.FireAndForget[string](s.Client, "pay", nil)
	publish(t, s, event("loans", "loan-1"))
	require.ErrorContains(t, s.TrySettle(t.Context()), "the function is nil")
}

func TestSettleLeavesWhatLiesAhead(t *testing.T) {
	t.Parallel()
	s := millracetest.New(t)
	early := errors.New("too early")
	job := millrace.FireAndForget(s.Client, "remind", func(context.Context, string) error { return early })
	require.NoError(t, s.Schedule("report", "@every 24h", func(context.Context) error { return early }))
	enqueue(t, s, job, millrace.StartAfter(time.Hour))
	publish(t, s, event("loans", "loan-1"))
	require.NoError(t, s.TrySettle(t.Context()))
}
