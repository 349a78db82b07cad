// Package router_test runs Watermill's router, middleware and components on Millrace.
package router_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	// A router waits for ever for a handler whose subscription was refused.
	const watermill = "github.com/ThreeDotsLabs/watermill/"
	rig.Main(m, goleak.IgnoreAnyFunction(watermill+"message.(*Router).watchAllHandlersStopped.func1"),
		goleak.IgnoreAnyFunction(watermill+"message.(*Router).waitForHandlers.func1"), goleak.IgnoreAnyFunction(watermill+"pubsub/sync.WaitGroupTimeout.func1"))
}

type eventFunc = func(context.Context, *millrace.Tx, millrace.Event) error

// route runs fn as the consumer "ledger", in a router with this middleware.
func route(r *rig.Rig, fn eventFunc, around []message.HandlerMiddleware, opts ...millrace.HandlerOption) (stop func()) {
	router := r.NewRouter()
	router.AddMiddleware(around...)
	router.AddConsumerHandler("ledger", rig.Loans, r.NewSubscriber("ledger", opts...), rig.AsWatermillHandler(fn))
	return r.StartRouter(router)
}

func under(around ...message.HandlerMiddleware) []message.HandlerMiddleware { return around }

// before makes middleware that calls fn, and then the handler.
func before(fn func(*message.Message)) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			fn(msg)
			return next(msg)
		}
	}
}

// booking writes two effects with between in the middle, so that a part of an event would show.
func booking(between func(millrace.Event) error) eventFunc {
	return func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if err := rig.Apply(ctx, tx, rig.Event(e.Key, "debit "+string(e.Payload))); err != nil {
			return err
		} else if err := between(e); err != nil {
			return err
		}
		return rig.Apply(ctx, tx, rig.Event(e.Key, "credit "+string(e.Payload)))
	}
}

func booked(values ...string) (effects []string) {
	for _, value := range values {
		effects = append(effects, "debit "+value, "credit "+value)
	}
	return effects
}

func awaitEffects(r *rig.Rig, key string, want ...string) {
	r.T.Helper()
	r.Await("the effects of "+key, func() bool { return len(r.Effects(key)) >= len(want) })
	require.Equal(r.T, want, r.Effects(key))
}

// sharesTransaction reports whether tx holds effects that are not committed, on aggregates that are like pattern.
func sharesTransaction(ctx context.Context, r *rig.Rig, tx *millrace.Tx, pattern string) bool {
	const query = "SELECT count(*) FROM effects WHERE aggregate LIKE $1"
	var inside, outside int
	return tx.QueryRowContext(ctx, query, pattern).Scan(&inside) == nil && r.DB().QueryRowContext(ctx, query, pattern).Scan(&outside) == nil && inside > outside
}

func createTopics(r *rig.Rig, topics ...string) {
	for _, topic := range topics {
		require.NoError(r.T, r.Kafka.CreateTopic(topic, 1, nil))
	}
}

func keyIn(name string) func(string, *message.Message) (string, error) {
	return func(_ string, msg *message.Message) (string, error) { return msg.Metadata[name], nil }
}

// sink is a publisher that shows the test what it is given.
type sink chan *message.Message

func (p sink) Publish(_ string, messages ...*message.Message) error {
	for _, msg := range messages {
		p <- msg.Copy()
	}
	return nil
}

func (sink) Close() error { return nil }

func poisonQueue(t *testing.T) (message.HandlerMiddleware, sink) {
	copies := make(sink, 1000)
	queue, err := middleware.PoisonQueue(copies, "poison")
	require.NoError(t, err)
	return queue, copies
}

// forgetful is Deduplicator's memory. It forgets a key after some repeats, where Watermill's own needs real time.
type forgetful struct {
	repeats int
	mu      sync.Mutex
	seen    map[string]int
}

func (f *forgetful) IsDuplicate(_ context.Context, key string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen[key]++
	return f.seen[key] > 1 && f.seen[key] <= 1+f.repeats, nil
}

func deduplicator(repeats int) message.HandlerMiddleware {
	byID := func(msg *message.Message) (string, error) { return msg.UUID, nil }
	return (&middleware.Deduplicator{KeyFactory: byID, Repository: &forgetful{repeats: repeats, seen: map[string]int{}}}).Middleware
}

// quickRetries is no quicker, since each consumer polls at this pace, and a rig may have many.
func quickRetries(cfg *millrace.Config) { cfg.Inbox.RetryParked = time.Second }
