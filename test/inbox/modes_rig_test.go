package inbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

type eventFunc = func(context.Context, *millrace.Tx, millrace.Event) error

// mode is one way to register a handler.
type mode struct {
	name               string
	concurrency, batch int
	whole              bool
}

var (
	oneAtATime = mode{name: "default", batch: 1}
	sideBySide = mode{name: "concurrent", concurrency: 4, batch: 1}
	batched    = mode{name: "batch", batch: 50}
	batchModes = []mode{
		batched,
		{name: "concurrent batch", concurrency: 4, batch: 50},
		{name: "whole", batch: 50, whole: true},
		{name: "concurrent whole", concurrency: 4, batch: 50, whole: true},
	}
)

// inModes runs test in each mode, on each database.
func inModes(t *testing.T, modes []mode, test func(*testing.T, *lane, mode), tunings ...rig.Tuning) {
	t.Parallel()
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) {
			rig.OnBoth(t, func(t *testing.T, r *rig.Rig) { test(t, newLane(r), m) }, tunings...)
		})
	}
}

// lane is a service that consumes a topic of one partition.
type lane struct {
	rig.LogRig
	mu     sync.Mutex
	shared map[<-chan struct{}]int // how many events each try was given, by the end of its context
}

func newLane(r *rig.Rig) *lane {
	return &lane{LogRig: rig.OnOneLog(r), shared: map[<-chan struct{}]int{}}
}

// opener is an event that takes a while, so that those behind it are waiting when it ends.
const opener = "opener"

// consume starts a new replica.
func (l *lane) consume(m mode, fn eventFunc, opts ...millrace.HandlerOption) (stop func()) {
	replica := l.Replica()
	l.register(replica, m, fn, opts...)
	return replica.Start()
}

func (l *lane) register(replica *rig.Rig, m mode, fn eventFunc, opts ...millrace.HandlerOption) {
	noting := func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if string(e.Payload) == opener {
			time.Sleep(150 * time.Millisecond)
			return nil
		}
		l.mu.Lock()
		l.shared[ctx.Done()]++
		l.mu.Unlock()
		return fn(ctx, tx, e)
	}
	opts = append(opts, millrace.HandlerConcurrency(m.concurrency), millrace.HandlerBatch(m.batch))
	if !m.whole {
		require.NoError(l.T, replica.Handle("ledger", l.Topic, noting, opts...))
		return
	}
	require.NoError(l.T, replica.HandleBatch("ledger", l.Topic, func(ctx context.Context, tx *millrace.Tx, events []millrace.Event) error {
		for _, e := range events {
			if err := noting(ctx, tx, e); err != nil {
				return err
			}
		}
		return nil
	}, opts...))
}

// largestBatch is the most events that one transaction was given.
func (l *lane) largestBatch() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, given := range l.shared {
		n = max(n, given)
	}
	return n
}

// record makes "a-1" an event of the aggregate "a", whose id and payload it is.
func (l *lane) record(value string) *sarama.ProducerMessage {
	key, _, _ := strings.Cut(value, "-")
	return &sarama.ProducerMessage{
		Topic: l.Topic, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value),
		Headers: []sarama.RecordHeader{{Key: []byte("_watermill_message_uuid"), Value: []byte(value)}},
	}
}

func (l *lane) send(records ...*sarama.ProducerMessage) {
	producer := l.Producer("")
	defer producer.Close()
	require.NoError(l.T, producer.SendMessages(records))
}

func (l *lane) write(values ...string) {
	var records []*sarama.ProducerMessage
	for _, value := range values {
		records = append(records, l.record(value))
	}
	l.send(records...)
}

// open writes an opener for each aggregate.
func (l *lane) open(keys ...string) {
	var records []*sarama.ProducerMessage
	for _, key := range keys {
		record := l.record(key + "-" + opener)
		record.Value = sarama.StringEncoder(opener)
		records = append(records, record)
	}
	l.send(records...)
}

// rounds returns "a-1", "b-1", "a-2" and so on.
func rounds(n int, keys ...string) (values []string) {
	for i := 1; i <= n; i++ {
		for _, key := range keys {
			values = append(values, fmt.Sprint(key, "-", i))
		}
	}
	return values
}

func manyKeys(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprint("k", i))
	}
	return keys
}

// awaitExactly waits until these values, and no others, have taken effect once, each aggregate's in order.
func (l *lane) awaitExactly(values ...string) {
	l.T.Helper()
	l.AwaitAtLeast(len(values), "effects")
	byKey := func(values []string) []string {
		return slices.SortedStableFunc(slices.Values(values), func(a, b string) int {
			return strings.Compare(strings.Split(a, "-")[0], strings.Split(b, "-")[0])
		})
	}
	require.Equal(l.T, byKey(values), byKey(l.Column("SELECT value FROM effects ORDER BY n")))
}

func (l *lane) awaitEnd() {
	l.T.Helper()
	end := l.End()
	l.Await("the group's offset", func() bool { return l.Offset() == end })
}

// parkBehindFirsts leaves values parked, each aggregate's behind its first.
func (l *lane) parkBehindFirsts(values ...string) {
	l.write(values...)
	stop := l.consume(batched, func(context.Context, *millrace.Tx, millrace.Event) error { return millrace.Permanent(rig.ErrBroken) })
	l.AwaitCount(len(values), rig.ParkedRows)
	l.awaitEnd()
	stop()
	clear(l.shared)
}

// meeting holds its callers until n of them are there at once, and knows the most that ever were.
type meeting struct {
	n             int
	full          chan struct{}
	mu            sync.Mutex
	present, most int
}

func meetingOf(n int) *meeting { return &meeting{n: n, full: make(chan struct{})} }

func (m *meeting) handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	m.count(1)
	defer m.count(-1)
	select {
	case <-m.full:
		return rig.Apply(ctx, tx, e)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *meeting) count(change int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.present += change; m.present > m.most {
		if m.most = m.present; m.most == m.n {
			close(m.full)
		}
	}
}

func (m *meeting) largest() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.most
}

// hangingOn is a handler that waits on one value until its context ends.
func hangingOn(value string) eventFunc {
	return func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if string(e.Payload) == value {
			<-ctx.Done()
			return ctx.Err()
		}
		return rig.Apply(ctx, tx, e)
	}
}

func without(values []string, gone ...string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return slices.Contains(gone, value) })
}

func (l *lane) givenTo(ctx context.Context) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.shared[ctx.Done()]
}
