package millrace_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// patience is how long a test waits for what must happen, on the slowest machine.
const patience = 90 * time.Second

const loans = "loans"

// rig is one service: its database, a broker, and a client that is migrated but not running.
type rig struct {
	*millrace.Client
	t     *testing.T
	cfg   millrace.Config
	kafka *broker.Broker
	logs  *logBuffer
}

type tuning = func(*millrace.Config)

// onBoth runs test on a rig of each database.
func onBoth(t *testing.T, test func(*testing.T, *rig), tunings ...tuning) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, newRig(t, url, tunings...))
	})
}

func onPostgres(t *testing.T, tunings ...tuning) *rig {
	t.Helper()
	t.Parallel()
	return newRig(t, dbtest.Postgres(t), tunings...)
}

func newRig(t *testing.T, url string, tunings ...tuning) *rig {
	t.Helper()
	r := openRig(t, url, tunings...)
	r.exec("CREATE TABLE effects (n integer NOT NULL, aggregate text NOT NULL, value text NOT NULL)")
	return r
}

// openRig is newRig on a database that has the table of effects already.
func openRig(t *testing.T, url string, tunings ...tuning) *rig {
	t.Helper()
	r := &rig{t: t, cfg: millrace.DefaultConfig(), kafka: kafkatest.Fake(t, broker.Options{}), logs: &logBuffer{}}
	require.NoError(t, r.kafka.CreateTopic(loans, 4, nil))
	quick := millrace.Backoff{Min: 2 * time.Millisecond, Max: 50 * time.Millisecond}
	r.cfg.Service, r.cfg.Database.URL, r.cfg.Kafka.Brokers = "lending", url, r.kafka.Addrs()
	r.cfg.Forwarder.Backoff, r.cfg.Inbox.Backoff = quick, quick
	for _, tune := range tunings {
		tune(&r.cfg)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.logs)
		}
	})
	r = r.replica()
	require.NoError(t, r.Migrate(t.Context()))
	return r
}

// replica returns another client of the same service.
func (r *rig) replica(opts ...millrace.Option) *rig {
	r.t.Helper()
	opts = append(opts, millrace.WithLogger(slog.New(slog.NewTextHandler(r.logs, nil))))
	client, err := millrace.Open(r.t.Context(), r.cfg, opts...)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { assert.NoError(r.t, client.Close()) })
	peer := *r
	peer.Client = client
	return &peer
}

// start runs the client until stop, or the end of the test.
func (r *rig) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- r.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r.t, receive(r.t, ended))
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) postgres() bool { return strings.HasPrefix(r.cfg.Database.URL, "postgres") }

func event(key, value string) millrace.Event {
	return millrace.Event{Topic: loans, Key: key, Type: "Changed", Payload: []byte(value)}
}

// series returns events of one aggregate with the values "1" to n, and those values.
func series(key string, n int) (events []millrace.Event, values []string) {
	for i := 1; i <= n; i++ {
		events, values = append(events, event(key, strconv.Itoa(i))), append(values, strconv.Itoa(i))
	}
	return events, values
}

func (r *rig) tryPublish(events ...millrace.Event) error {
	return r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, events...) })
}

func (r *rig) publish(events ...millrace.Event) {
	r.t.Helper()
	require.NoError(r.t, r.tryPublish(events...))
}

func (r *rig) exec(query string, args ...any) {
	r.t.Helper()
	_, err := r.DB().ExecContext(r.t.Context(), query, args...)
	require.NoError(r.t, err)
}

func (r *rig) column(query string, args ...any) (values []string) {
	r.t.Helper()
	rows, err := r.DB().QueryContext(r.t.Context(), query, args...)
	require.NoError(r.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		require.NoError(r.t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(r.t, rows.Err())
	return values
}

// count counts the rows of "table WHERE condition".
func (r *rig) count(rows string) (n int) {
	r.t.Helper()
	require.NoError(r.t, r.DB().QueryRowContext(r.t.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(r.t, time.Now().Before(deadline), "waited in vain for %s", what)
	}
}

func (r *rig) awaitCount(n int, rows string) {
	r.t.Helper()
	r.await(fmt.Sprint(n, " rows in ", rows), func() bool { return r.count(rows) == n })
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	r.await("the log line "+text, func() bool { return strings.Contains(r.logs.String(), text) })
}

const pendingRows = "millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL"

// drained waits for an empty outbox, and returns what Kafka then holds.
func (r *rig) drained() []kafkatest.Record {
	r.t.Helper()
	r.awaitCount(0, pendingRows)
	return kafkatest.Records(r.t, r.cfg.Kafka.Brokers, loans)
}

func valuesByKey(records []kafkatest.Record) map[string][]string {
	values := map[string][]string{}
	for _, record := range records {
		values[string(record.Key)] = append(values[string(record.Key)], string(record.Value))
	}
	return values
}

// apply is a handler whose effect shows how often it committed, and in which order.
func apply(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO effects SELECT count(*), $1, $2 FROM effects WHERE aggregate = $1", e.Key, string(e.Payload))
	return err
}

func (r *rig) handle(fn func(context.Context, *millrace.Tx, millrace.Event) error, opts ...millrace.HandlerOption) {
	r.t.Helper()
	require.NoError(r.t, r.Handle("ledger", loans, fn, opts...))
}

func (r *rig) effects(key string) []string {
	r.t.Helper()
	return r.column("SELECT value FROM effects WHERE aggregate = $1 ORDER BY n", key)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing arrived")
	}
	return value
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
