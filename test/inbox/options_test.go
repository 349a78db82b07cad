package inbox_test

import (
	"context"
	"testing"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func ignoreBatch(context.Context, *millrace.Tx, []millrace.Event) error { return nil }

func overChannels(r *rig.Rig) *rig.Rig {
	channels := gochannel.NewGoChannel(gochannel.Config{Persistent: true}, watermill.NopLogger{})
	r.T.Cleanup(func() { require.NoError(r.T, channels.Close()) })
	return r.Replica(millrace.WithTransport(channels, func(string, string) (message.Subscriber, error) { return channels, nil }))
}

func TestAHandlerOptionThatCannotWorkIsAnErrorThatNamesIt(t *testing.T) {
	t.Parallel()
	r, wrapped := rig.New(t, dbtest.SQLite(t)), millrace.HandlerMiddleware(middleware.InstantAck)
	for want, opts := range map[string][]millrace.HandlerOption{
		"inbox.concurrency) must be 0 to 1000, not -1":   {millrace.HandlerConcurrency(-1)},
		"inbox.concurrency) must be 0 to 1000, not 1001": {millrace.HandlerConcurrency(1001)},
		"inbox.batch) must be 1 to 5000, not 0":          {millrace.HandlerBatch(0)},
		"inbox.batch) must be 1 to 5000, not 5001":       {millrace.HandlerBatch(5001)},
		"HandlerMiddleware was given nil":                {millrace.HandlerMiddleware(nil)},
		"HandlerSource was given nil":                    {millrace.HandlerSource(nil)},
	} {
		require.ErrorContains(t, r.Handle("ledger", rig.Loans, rig.Apply, opts...), want)
		require.ErrorContains(t, r.HandleBatch("ledger", rig.Loans, ignoreBatch, opts...), want)
	}
	require.ErrorContains(t, r.HandleBatch("ledger", rig.Loans, ignoreBatch, wrapped, millrace.HandlerBatch(1)), "HandleBatch")
	require.ErrorContains(t, r.HandleBatch("ledger", rig.Loans, nil), "nil")
	for _, opt := range []millrace.HandlerOption{millrace.HandlerConcurrency(1), millrace.HandlerBatch(2)} {
		_, err := r.Subscriber("ledger", millrace.HandlerSource(make(rig.Feed)), opt)
		require.ErrorContains(t, err, "need Millrace's own Kafka consumer")
		require.ErrorContains(t, overChannels(r).Handle("ledger", rig.Loans, rig.Apply, opt), "need Millrace's own Kafka consumer")
	}
}

func TestTheKeysOfBatchesAndConcurrencyAreIgnoredWithAWarningOnAnothersSubscriber(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Inbox.Concurrency, cfg.Inbox.Batch = 4, 10 })
	require.NoError(t, r.Handle("routed", rig.Loans, rig.Apply, millrace.HandlerSource(make(rig.Feed))))
	r = overChannels(r)
	require.NoError(t, r.HandleBatch("ledger", rig.Loans, func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) error {
		return rig.Apply(ctx, tx, events[0])
	}))
	require.Regexp(t, `(?s)inbox.batch are ignored.*consumer=routed.*inbox.batch are ignored.*consumer=ledger`, r.Logs.String())
	for _, key := range manyKeys(5) { // this GoChannel keeps no order
		r.Publish(rig.Event(key, "1"))
	}
	r.Start()
	r.AwaitCount(5, "effects")
}

func TestAPoolThatIsTooSmallIsAWarningWithARemedyThatWorks(t *testing.T) {
	l := newLane(rig.OnPostgres(t))
	wide := mode{concurrency: 14, batch: 1}
	stop := l.consume(wide, rig.Apply)
	require.Contains(t, l.AwaitLog("the pool cannot serve inbox.concurrency"), "raise database.max_connections, or the size of your own pool, to 24")
	stop()

	l.Config.Database.MaxConnections, l.Logs = 24, &rig.LogBuffer{}
	l.write(rounds(1, manyKeys(14)...)...)
	stop = l.consume(wide, meetingOf(14).handle)
	l.AwaitCount(14, "effects")
	stop()
	require.NotContains(t, l.Logs.String(), "the pool cannot")

	l.Config.Database.MaxConnections = 4
	crowded := l.Replica()
	for _, consumer := range []string{"a", "b", "c"} {
		require.NoError(t, crowded.Handle(consumer, rig.Loans, rig.Apply))
	}
	crowded.Start()
	require.Contains(t, l.AwaitLog("the pool cannot keep a connection for each subscription"), "to 5")
}
