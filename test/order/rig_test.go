package order_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	topic       = "entries"
	waitingRows = "millrace_parked WHERE hold = 'gap'"
)

// A way is one way of consuming.
type way string

const (
	handle      way = "Handle"
	inBatches   way = "batches"
	sideBySide  way = "concurrency"
	handleBatch way = "HandleBatch"
	router      way = "router"
)

// scene is a service that forwards to a topic of one partition, and whose consumers the test starts.
type scene struct {
	*rig.Rig
	way       way
	published map[string]int
}

func inEveryWay(t *testing.T, test func(*testing.T, *scene), tunings ...rig.Tuning) {
	t.Parallel()
	for _, w := range []way{handle, inBatches, sideBySide, handleBatch, router} {
		t.Run(string(w), func(t *testing.T) { inOneWay(t, w, test, tunings...) })
	}
}

func inOneWay(t *testing.T, w way, test func(*testing.T, *scene), tunings ...rig.Tuning) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Start()
		test(t, &scene{Rig: r, way: w, published: map[string]int{}})
	}, tunings...)
}

func (s *scene) createTopic(configs map[string]string) {
	require.NoError(s.T, s.Kafka.CreateTopic(topic, 1, configs))
}

// send publishes the next n numbers under each key, and waits until Kafka has them.
func (s *scene) send(n int, keys ...string) {
	s.T.Helper()
	var events []millrace.Event
	for range n {
		for _, key := range keys {
			s.published[key]++
			events = append(events, millrace.Event{Topic: topic, Key: key, Type: "Entered", Payload: fmt.Append(nil, s.published[key])})
		}
	}
	s.Publish(events...)
	s.AwaitCount(0, rig.PendingRows)
}

func (s *scene) log() rig.LogRig {
	return rig.LogRig{Rig: s.Rig, Brokers: s.Kafka.Addrs(), Topic: topic}
}

// expire deletes all that the topic holds.
func (s *scene) expire() { kafkatest.DeleteRecords(s.T, s.Kafka.Addrs(), topic, 0, s.log().End()) }

func (s *scene) replay() {
	s.T.Helper()
	_, err := s.Operator().Replay(s.T.Context(), outboxstore.Replay{Topic: topic}, false)
	require.NoError(s.T, err)
	s.AwaitCount(0, rig.PendingRows)
}

// A consumer keeps its effects apart from those of the others.
type consumer struct {
	*scene
	name string
	stop func()
}

func (s *scene) consume(name string, opts ...millrace.HandlerOption) consumer {
	s.T.Helper()
	replica := s.Replica()
	apply := func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		return rig.Apply(ctx, tx, millrace.Event{Key: name + "/" + e.Key, Payload: e.Payload})
	}
	switch s.way {
	case router:
		routes := replica.NewRouter()
		routes.AddConsumerHandler(name, topic, replica.NewSubscriber(name, opts...), rig.AsWatermillHandler(apply))
		return consumer{s, name, replica.StartRouter(routes)}
	case handleBatch:
		require.NoError(s.T, replica.HandleBatch(name, topic, func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) (err error) {
			for i := 0; i < len(events) && err == nil; i++ {
				err = apply(ctx, tx, events[i])
			}
			return err
		}, opts...))
		return consumer{s, name, replica.Start()}
	case inBatches:
		opts = append(opts, millrace.HandlerBatch(7))
	case sideBySide:
		opts = append(opts, millrace.HandlerConcurrency(3))
	case handle:
	}
	require.NoError(s.T, replica.Handle(name, topic, apply, opts...))
	return consumer{s, name, replica.Start()}
}

func (c consumer) subscription() inboxstore.Subscription {
	return inboxstore.Subscription{Consumer: c.name, Topic: topic}
}

// awaitEnd waits until the consumer has read all that the topic holds.
func (c consumer) awaitEnd() consumer {
	c.T.Helper()
	c.AwaitCount(1, fmt.Sprintf("millrace_positions WHERE consumer = '%s' AND next_offset = %d", c.name, c.log().End()))
	return c
}

// requireApplied waits until the consumer has no more to do, and requires these effects under each key.
func (c consumer) requireApplied(values []string, keys ...string) {
	c.T.Helper()
	c.awaitEnd()
	c.AwaitCount(0, fmt.Sprintf("millrace_parked WHERE consumer = '%s' AND hold IS NULL", c.name))
	for _, key := range keys {
		require.Equal(c.T, values, c.Effects(c.name+"/"+key), "what %s applied of %s", c.name, key)
	}
}

func (s *scene) requireNothingHeld() {
	s.T.Helper()
	require.Empty(s.T, s.Column("SELECT consumer || ': ' || coalesce(last_error, '') FROM millrace_parked"))
}
