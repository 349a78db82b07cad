package millrace_test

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
)

func raising(code string) string {
	return "DO $$ BEGIN RAISE EXCEPTION USING ERRCODE = '" + code + "'; END $$"
}

func TestARunsOwnMistakeIsNotTakenForAnOutage(t *testing.T) {
	r := onPostgres(t, runsOnly)
	job := millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, query string) error {
		return millrace.Permanent(r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return run(ctx, tx, query) }))
	}, millrace.JobAttempts(3))
	queries := []string{"SET TRANSACTION READ ONLY; DELETE FROM effects", raising("08P01"), raising("0A000")}
	for _, query := range queries {
		enqueue(r, job, query)
	}
	r.start()
	r.awaitRuns(len(queries), "last_error IS NOT NULL")
	require.Equal(t, len(queries), r.count("millrace_runs WHERE outcome = 'failed' AND failures = 1"))
}

func TestARunThatAlwaysMeetsAnOutageFailsInTheEnd(t *testing.T) {
	r := onPostgres(t, runsOnly)
	var calls atomic.Int32
	enqueue(r, millrace.FireAndForget(r.Client, "mail", func(ctx context.Context, _ int) error {
		calls.Add(1)
		return r.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error { return run(ctx, tx, raising("53200")) })
	}, millrace.JobAttempts(2)), 0)
	r.start()
	r.await("the run to fail", func() bool {
		r.exec("UPDATE millrace_runs SET due_at = " + pastTimestamp)
		return r.count("millrace_runs WHERE outcome = 'failed' AND failures = 2") == 1 || calls.Load() > 22
	})
	require.EqualValues(t, 22, calls.Load())
}

type apiError struct{ cause error }

func (e *apiError) Error() string { return e.cause.Error() }
func (e *apiError) Unwrap() error { return e.cause }

func TestAnErrorWhoseMethodsPanicIsOnlyAFailure(t *testing.T) {
	broken := map[string]error{"nil": (*apiError)(nil), "empty": &apiError{}, "wrapped": fmt.Errorf("call: %w", (*apiError)(nil))}
	onBoth(t, func(t *testing.T, r *rig) {
		job := millrace.FireAndForget(r.Client, "mail", func(_ context.Context, name string) error { return broken[name] }, millrace.JobAttempts(1))
		r.handle(func(_ context.Context, _ *millrace.Tx, e millrace.Event) error { return broken[e.Key] })
		for name := range broken {
			enqueue(r, job, name)
			r.publish(event(name, ""))
		}
		r.start()
		r.awaitRuns(len(broken), "outcome = 'failed'")
		r.awaitCount(len(broken), parkedHead)
		require.Equal(t, 1, r.count(parkedHead+" AND last_error LIKE '%a nil *millrace_test.apiError%'"))
	}, retriedByHand)
}

func TestATransportThatPanicsIsAskedAgain(t *testing.T) {
	t.Parallel()
	channel := gochannel.NewGoChannel(gochannel.Config{Persistent: true}, watermill.NopLogger{})
	defer channel.Close()
	var asked atomic.Int32
	r := newRig(t, dbtest.SQLite(t)).replica(millrace.WithTransport(channel, func(string, string) (message.Subscriber, error) {
		switch asked.Add(1) {
		case 1:
			panic("not ready")
		case 2:
			return (*gochannel.GoChannel)(nil), nil
		}
		return channel, nil
	}))
	r.handle(apply)
	r.publish(event("a", "1"))
	defer r.start()()
	r.awaitCount(1, "effects")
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
			onBoth(t, func(t *testing.T, r *rig) {
				channel := gochannel.NewGoChannel(gochannel.Config{}, watermill.NopLogger{})
				router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
				require.NoError(t, err)
				router.AddConsumerHandler("ledger", loans, channel, func(msg *message.Message) error {
					<-msg.Context().Done()
					return msg.Context().Err()
				}).AddMiddleware(outer, r.Inbox("ledger", loans, millrace.HandlerAttempts(2)))
				go func() { assert.NoError(t, router.Run(t.Context())) }()
				defer router.Close()
				<-router.Running()
				require.NoError(t, channel.Publish(loans, message.NewMessage("1", nil)))
				r.awaitCount(1, parkedHead+" AND attempts = 2 AND last_error LIKE '%"+cause+"%'")
			}, retriedByHand)
		})
	}
}

func TestTextThatTheDatabasesEncodingLacksStopsNothing(t *testing.T) {
	host := onPostgres(t)
	name := "test_" + strings.ToLower(rand.Text())
	host.exec("CREATE DATABASE " + name + " TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
	t.Cleanup(func() {
		_, err := host.DB().Exec("DROP DATABASE " + name + " WITH (FORCE)")
		assert.NoError(t, err)
	})
	r := newRig(t, strings.Replace(host.cfg.Database.URL, host.column("SELECT current_database()")[0], name, 1), retriedByHand)
	euro := errors.New("5 € is too much")
	r.handle(func(context.Context, *millrace.Tx, millrace.Event) error { return euro }, millrace.HandlerAttempts(1))
	enqueue(r, millrace.FireAndForget(r.Client, "mail", func(context.Context, int) error { return euro }, millrace.JobAttempts(1)), 0)
	r.produceExactly(millrace.Event{Topic: loans, ID: "€1", Key: "€"})
	r.start()
	const escaped = ` AND last_error = '5 \u20ac is too much'`
	r.awaitCount(1, parkedHead+escaped)
	r.retryParked(`\u20ac1`)
	r.awaitCount(1, parkedHead+escaped+" AND attempts = 2")
	r.awaitRuns(1, "outcome = 'failed'"+escaped)
}

func TestAnInboxThatCannotWorkRaisesAnAlarmUntilItCan(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		r := newRig(t, url, func(cfg *millrace.Config) { cfg.Forwarder.AlarmAge = 50 * time.Millisecond })
		inbox := r.Inbox("ledger", loans)(asWatermillHandler(apply))
		r.exec("ALTER TABLE millrace_inbox RENAME TO misplaced")
		delivered := make(chan error, 1)
		go func() { delivered <- deliverTo(t.Context(), inbox, "a", "1") }()
		r.awaitLog(`msg="alarm raised" service=lending alarm=stall loop="inbox ledger of loans"`)
		r.exec("ALTER TABLE misplaced RENAME TO millrace_inbox")
		require.NoError(t, receive(t, delivered))
		r.awaitLog(`msg="alarm cleared" service=lending alarm=stall loop="inbox ledger of loans"`)
	})
}

func TestEachRepeatRenewsTheInboxsMemory(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		inbox := r.Inbox("ledger", loans)(asWatermillHandler(apply))
		require.NoError(t, deliverTo(t.Context(), inbox, "a", "1"))
		r.exec("UPDATE millrace_inbox SET received_at = " + pastTimestamp)
		require.NoError(t, deliverTo(t.Context(), inbox, "a", "1"))
		require.Equal(t, 1, r.count("millrace_inbox WHERE received_at > "+pastTimestamp))
		require.Equal(t, []string{"1"}, r.effects("a"))
	}, keepingEverything)
}
