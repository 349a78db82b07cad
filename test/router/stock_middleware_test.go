package router_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/metrics"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/sony/gobreaker"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// stockMiddleware is a new instance of all that Watermill ships.
func stockMiddleware(t *testing.T) map[string]message.HandlerMiddleware {
	poison, _ := poisonQueue(t)
	return map[string]message.HandlerMiddleware{
		"Retry":         middleware.Retry{MaxRetries: 1}.Middleware,
		"Timeout":       middleware.Timeout(rig.Patience),
		"Recoverer":     middleware.Recoverer,
		"CorrelationID": middleware.CorrelationID,
		"CircuitBreaker": middleware.NewCircuitBreaker(gobreaker.Settings{
			Timeout: 20 * time.Millisecond, ReadyToTrip: func(gobreaker.Counts) bool { return true },
		}).Middleware,
		"Throttle":     middleware.NewThrottle(200, time.Second).Middleware,
		"InstantAck":   middleware.InstantAck,
		"Deduplicator": deduplicator(1),
		"Duplicator":   middleware.Duplicator,
		"IgnoreErrors": middleware.NewIgnoreErrors([]error{rig.ErrBroken}).Middleware,
		"PoisonQueue":  poison,
		"DelayOnError": (&middleware.DelayOnError{InitialInterval: time.Hour, MaxInterval: time.Hour, Multiplier: 1}).Middleware,
		"RandomFail":   middleware.RandomFail(0.3),
		"RandomPanic":  middleware.RandomPanic(0.3),
		"metrics":      metrics.NewPrometheusMetricsBuilder(prometheus.NewRegistry(), "", "").NewRouterMiddleware().Middleware,
	}
}

// The places where middleware can be added. Each is also the key of the events that pass through it there.
const (
	beforePlugin = "before the plugin"
	afterPlugin  = "after the plugin"
	onHandler    = "on the handler"
	laterPlugin  = "by a later plugin"
)

// trial is one consumer, with one middleware. Its handler fails in the middle of each key's
// second event until that has parked, and panics once in the middle of the third.
type trial struct {
	*rig.Rig
	name    string
	wrap    message.HandlerMiddleware
	batch   int
	batched *atomic.Bool // some trial's events have shared a transaction

	mu    sync.Mutex
	calls map[string]int
}

func (c *trial) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	if c.batch > 1 && !c.batched.Load() && sharesTransaction(ctx, c.Rig, tx, c.name+"%") {
		c.batched.Store(true)
	}
	e.Key = c.name + e.Key
	return booking(func(e millrace.Event) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calls[e.ID]++
		switch value, call := string(e.Payload), c.calls[e.ID]; {
		case value == "2" && call <= 3:
			return rig.ErrBroken
		case value == "3" && call == 1:
			panic("half way")
		}
		return nil
	})(ctx, tx, e)
}

// at has the middleware act on the events of one place, so that one consumer tries all the places.
func (c *trial) at(place string) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		wrapped := c.wrap(next)
		return func(msg *message.Message) ([]*message.Message, error) {
			if msg.Metadata["partitionkey"] != place {
				return next(msg)
			}
			_, inside := millrace.TxFrom(msg.Context())
			assert.False(c.T, inside, "%s%s lies inside the inbox", c.name, place)
			return wrapped(msg)
		}
	}
}

func (c *trial) options() []millrace.HandlerOption {
	return []millrace.HandlerOption{millrace.HandlerBatch(c.batch), millrace.HandlerAttempts(1)}
}

func (c *trial) route(topic string) {
	router := message.NewDefaultRouter(nil)
	router.AddMiddleware(c.at(beforePlugin))
	router.AddPlugin(c.InboxPlugin(), func(router *message.Router) error {
		router.AddMiddleware(c.at(laterPlugin))
		return nil
	})
	router.AddMiddleware(c.at(afterPlugin))
	router.AddConsumerHandler("ledger", topic, c.NewSubscriber(c.name, c.options()...), rig.AsWatermillHandler(c.handle)).AddMiddleware(c.at(onHandler))
	c.StartRouter(router)
}

// tryStockMiddleware gives each middleware a consumer, and each key three events, of which the first is sent twice.
func tryStockMiddleware(r *rig.Rig, batch int, keys []string, subscribe func(c *trial, topic string)) {
	const topic = "payments"
	createTopics(r, topic)
	values := rig.Numbers(1, 3)
	for _, value := range values {
		for _, key := range keys {
			e := millrace.Event{Topic: topic, ID: key + value, Key: key, Type: "Paid", Payload: []byte(value)}
			if r.Publish(e); value == "1" {
				r.Publish(e)
			}
		}
	}
	stopForwarding := r.Replica().Start()
	r.AwaitCount(0, rig.PendingRows)
	stopForwarding()

	var batched atomic.Bool
	stock := stockMiddleware(r.T)
	for name, wrap := range stock {
		subscribe(&trial{Rig: r, name: name + "/", wrap: wrap, batch: batch, batched: &batched, calls: map[string]int{}}, topic)
	}
	r.Start()
	for name := range stock {
		for _, key := range keys {
			awaitEffects(r, name+"/"+key, booked(values...)...)
		}
	}
	r.AwaitCount(0, rig.ParkedRows)
	require.Equal(r.T, 2*len(values)*len(keys)*len(stock), r.Count("effects"))
	require.Equal(r.T, batch > 1, batched.Load())
}

func TestNoStockMiddlewareMakesAnEventCommitTwiceOrInPartOrLosesIt(t *testing.T) {
	t.Parallel()
	for _, batch := range []int{1, 50} {
		t.Run(fmt.Sprint("batch of ", batch), func(t *testing.T) {
			// One at a time: sixty subscriptions together would starve each other under the race detector.
			dbtest.Each(t, func(t *testing.T, url string) {
				tryStockMiddleware(rig.New(t, url, quickRetries, rig.Roomy), batch, []string{beforePlugin, afterPlugin, onHandler, laterPlugin}, (*trial).route)
			})
		})
	}
}

func TestStockMiddlewareWorksWithBatchesUnderHandle(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		tryStockMiddleware(r, 50, []string{"a", "b", "c"}, func(c *trial, topic string) {
			require.NoError(t, r.Handle(c.name, topic, c.handle, append(c.options(), millrace.HandlerMiddleware(c.wrap))...))
		})
	}, quickRetries, rig.Roomy)
}
