package inbox_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func raising(code string) string {
	return "DO $$ BEGIN RAISE EXCEPTION USING ERRCODE = '" + code + "'; END $$"
}

func TestARunsOwnMistakeIsNotTakenForAnOutage(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly)
	job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, query string) error {
		return millrace.Permanent(r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return rig.ExecIn(ctx, tx, query) }))
	}, millrace.JobAttempts(3))
	queries := []string{"SET TRANSACTION READ ONLY; DELETE FROM effects", raising("08P01"), raising("0A000")}
	for _, query := range queries {
		rig.Enqueue(r, job, query)
	}
	r.Start()
	r.AwaitRuns(len(queries), "last_error IS NOT NULL")
	require.Equal(t, len(queries), r.Count("millrace_runs WHERE outcome = 'failed' AND failures = 1"))
}

func TestARunThatAlwaysMeetsAnOutageFailsInTheEnd(t *testing.T) {
	r := rig.OnPostgres(t, rig.RunsOnly)
	var calls atomic.Int32
	rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
		calls.Add(1)
		return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return rig.ExecIn(ctx, tx, raising("53200")) })
	}, millrace.JobAttempts(2)), 0)
	r.Start()
	r.Await("the run to fail", func() bool {
		r.Exec("UPDATE millrace_runs SET due_at = " + rig.PastTimestamp)
		return r.Count("millrace_runs WHERE outcome = 'failed' AND failures = 2") == 1 || calls.Load() > 22
	})
	require.EqualValues(t, 22, calls.Load())
}

type apiError struct{ cause error }

func (e *apiError) Error() string { return e.cause.Error() }
func (e *apiError) Unwrap() error { return e.cause }

func TestAnErrorWhoseMethodsPanicIsOnlyAFailure(t *testing.T) {
	broken := map[string]error{"nil": (*apiError)(nil), "empty": &apiError{}, "wrapped": fmt.Errorf("call: %w", (*apiError)(nil))}
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		job := millrace.FireAndForget(r.Client, "mail", func(_ context.Context, name string) error { return broken[name] }, millrace.JobAttempts(1))
		r.HandleLoans(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error { return broken[e.Key] })
		for name := range broken {
			rig.Enqueue(r, job, name)
			r.Publish(rig.Event(name, ""))
		}
		r.Start()
		r.AwaitRuns(len(broken), "outcome = 'failed'")
		r.AwaitCount(len(broken), rig.ParkedHead)
		require.Equal(t, 1, r.Count(rig.ParkedHead+" AND last_error LIKE '%a nil *inbox_test.apiError%'"))
	}, rig.RetriedByHand)
}

func TestATransportThatPanicsIsAskedAgain(t *testing.T) {
	t.Parallel()
	channel := gochannel.NewGoChannel(gochannel.Config{Persistent: true}, watermill.NopLogger{})
	defer channel.Close()
	var asked atomic.Int32
	r := rig.New(t, dbtest.SQLite(t)).Replica(millrace.WithTransport(channel, func(string, string) (message.Subscriber, error) {
		switch asked.Add(1) {
		case 1:
			panic("not ready")
		case 2:
			return (*gochannel.GoChannel)(nil), nil
		}
		return channel, nil
	}))
	r.HandleLoans(rig.Apply)
	r.Publish(rig.Event("a", "1"))
	defer r.Start()()
	r.AwaitCount(1, "effects")
}

func TestAnEventParksThoughOuterMiddlewareEndsEachOfItsDeliveries(t *testing.T) {
	t.Parallel()
	cancelling := func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			ctx, cancel := context.WithCancel(msg.Context())
			defer time.AfterFunc(200*time.Millisecond, cancel).Stop()
			msg.SetContext(ctx)
			return next(msg)
		}
	}
	for cause, outer := range map[string]message.HandlerMiddleware{"deadline": middleware.Timeout(300 * time.Millisecond), "cut short": cancelling} {
		t.Run(cause, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
				feed := make(rig.Feed)
				router := r.NewRouter()
				router.AddConsumerHandler("ledger", rig.Loans, r.NewSubscriber("ledger", millrace.HandlerSource(feed), millrace.HandlerAttempts(2)), func(msg *message.Message) error {
					<-msg.Context().Done()
					return msg.Context().Err()
				}).AddMiddleware(outer)
				r.StartRouter(router)
				require.NoError(t, feed.Deliver(t.Context(), "", "1"))
				r.AwaitCount(1, rig.ParkedHead+" AND attempts = 2 AND last_error LIKE '%"+cause+"%'")
			}, rig.RetriedByHand)
		})
	}
}

func TestTextThatTheDatabasesEncodingLacksStopsNothing(t *testing.T) {
	host := rig.OnPostgres(t)
	name := "test_" + strings.ToLower(rand.Text())
	host.Exec("CREATE DATABASE " + name + " TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
	t.Cleanup(func() {
		_, err := host.DB().Exec("DROP DATABASE " + name + " WITH (FORCE)")
		assert.NoError(t, err)
	})
	r := rig.New(t, strings.Replace(host.Config.Database.URL, host.Column("SELECT current_database()")[0], name, 1), rig.RetriedByHand)
	euro := errors.New("5 € is too much")
	r.HandleLoans(func(context.Context, *millrace.Tx, millrace.Event) error { return euro }, millrace.HandlerAttempts(1))
	rig.Enqueue(r, millrace.FireAndForget(r.Client, "mail", func(context.Context, int) error { return euro }, millrace.JobAttempts(1)), 0)
	produceExactly(r, millrace.Event{Topic: rig.Loans, ID: "€1", Key: "€"})
	r.Start()
	const escaped = ` AND last_error = '5 \u20ac is too much'`
	r.AwaitCount(1, rig.ParkedHead+escaped)
	r.RetryParked(`\u20ac1`)
	r.AwaitCount(1, rig.ParkedHead+escaped+" AND attempts = 2")
	r.AwaitRuns(1, "outcome = 'failed'"+escaped)
}

func TestAnInboxThatCannotWorkRaisesAnAlarmUntilItCan(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		r := rig.New(t, url, func(cfg *millrace.Config) { cfg.Forwarder.AlarmAge = 50 * time.Millisecond })
		inbox := r.FeedLoans(rig.Apply)
		r.Exec("ALTER TABLE millrace_inbox RENAME TO misplaced")
		delivered := make(chan error, 1)
		go func() { delivered <- inbox.Deliver(t.Context(), "a", "1") }()
		r.AwaitLog(`msg="alarm raised" service=lending alarm=stall loop="inbox ledger of loans"`)
		r.Exec("ALTER TABLE misplaced RENAME TO millrace_inbox")
		require.NoError(t, rig.Receive(t, delivered))
		r.AwaitLog(`msg="alarm cleared" service=lending alarm=stall loop="inbox ledger of loans"`)
	})
}

func TestEachRepeatRenewsTheInboxsMemory(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		inbox := r.FeedLoans(rig.Apply)
		require.NoError(t, inbox.Deliver(t.Context(), "a", "1"))
		r.Exec("UPDATE millrace_inbox SET received_at = " + rig.PastTimestamp)
		require.NoError(t, inbox.Deliver(t.Context(), "a", "1"))
		require.Equal(t, 1, r.Count("millrace_inbox WHERE received_at > "+rig.PastTimestamp))
		require.Equal(t, []string{"1"}, r.Effects("a"))
	}, rig.KeepingEverything)
}
