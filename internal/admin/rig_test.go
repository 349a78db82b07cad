package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const (
	loans = "loans"
	// audit does not exist until a test creates it, so its events block.
	audit = "audit"
)

// rig is a service in which nothing is tried twice unless an operator asks.
type rig struct {
	*millrace.Client
	t       *testing.T
	kafka   *broker.Broker
	handler http.Handler
	logFile string
	// mended makes the handler accept the events of type "Poison", whose payload is otherwise its error.
	mended atomic.Bool
}

type tuning = func(*millrace.Config)

func onBoth(t *testing.T, test func(*testing.T, *rig), tunings ...tuning) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, newRig(t, url, tunings...))
	})
}

func newRig(t *testing.T, url string, tunings ...tuning) *rig {
	t.Helper()
	r := &rig{t: t, kafka: kafkatest.Fake(t, broker.Options{}), logFile: filepath.Join(t.TempDir(), "log")}
	require.NoError(t, r.kafka.CreateTopic(loans, 1, map[string]string{"max.message.bytes": "4000"}))
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "lending", url, r.kafka.Addrs()
	cfg.Forwarder.Backoff = millrace.Backoff{Min: time.Hour, Max: time.Hour}
	cfg.Forwarder.AlarmAge, cfg.Inbox.RetryParked = time.Second, 0
	for _, tune := range tunings {
		tune(&cfg)
	}
	log, err := os.Create(r.logFile)
	require.NoError(t, err)
	r.Client, err = millrace.Open(t.Context(), cfg, millrace.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(r.Close(), log.Close()))
		if t.Failed() {
			t.Log(r.logs())
		}
	})
	require.NoError(t, r.Migrate(t.Context()))
	_, err = r.DB().Exec("CREATE TABLE effects (n integer NOT NULL, id text NOT NULL)")
	require.NoError(t, err)
	require.NoError(t, r.Handle("ledger", loans, r.apply))
	r.handler = r.AdminHandler()
	return r
}

func (r *rig) apply(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	if e.Type == "Poison" && !r.mended.Load() {
		return millrace.Permanent(errors.New(string(e.Payload)))
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO effects SELECT count(*), $1 FROM effects", e.ID)
	return err
}

func (r *rig) start() {
	ended := make(chan error, 1)
	go func() { ended <- r.Run(r.t.Context()) }()
	r.t.Cleanup(func() { assert.NoError(r.t, <-ended) })
}

func fine(id, key string) millrace.Event {
	return millrace.Event{ID: id, Topic: loans, Key: key, Type: "RateChanged", Payload: []byte(`{"rate":"4.25"}`)}
}

func poison(id, key, failure string) millrace.Event {
	return millrace.Event{ID: id, Topic: loans, Key: key, Type: "Poison", Payload: []byte(failure)}
}

func oversized(id, key string) millrace.Event {
	return millrace.Event{ID: id, Topic: loans, Key: key, Type: "DeedScanned", Payload: []byte(strings.Repeat("x", 10_000))}
}

func homeless(id, key string) millrace.Event {
	return millrace.Event{ID: id, Topic: audit, Key: key, Type: "LoanAudited", Payload: []byte("{}")}
}

// createAudit also outlasts the 200 ms for which a forwarder remembers that a topic is missing.
// Nothing signals their end, and a retry within them would back off for the rig's hour.
func (r *rig) createAudit() {
	r.t.Helper()
	require.NoError(r.t, r.kafka.CreateTopic(audit, 1, nil))
	time.Sleep(250 * time.Millisecond)
}

func (r *rig) publish(events ...millrace.Event) {
	r.t.Helper()
	require.NoError(r.t, r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, events...) }))
}

func (r *rig) enqueue(job *millrace.Job[string], args string, opts ...millrace.EnqueueOption) (id string) {
	r.t.Helper()
	require.NoError(r.t, r.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) (err error) {
		id, err = job.Enqueue(ctx, tx, args, opts...)
		return err
	}))
	return id
}

// mailJob fails for good, with its argument as the error, until the rig is mended.
func (r *rig) mailJob() *millrace.Job[string] {
	return millrace.FireAndForget(r.Client, "send-offer", func(_ context.Context, failure string) error {
		if r.mended.Load() {
			return nil
		}
		return millrace.Permanent(errors.New(failure))
	})
}

func (r *rig) await(check func(*assert.CollectT)) {
	r.t.Helper()
	require.EventuallyWithT(r.t, check, 90*time.Second, 25*time.Millisecond)
}

// awaitEffects waits until exactly these events have been applied, in this order.
func (r *rig) awaitEffects(ids ...string) {
	r.t.Helper()
	r.await(func(t *assert.CollectT) {
		var applied string
		require.NoError(t, r.DB().QueryRow("SELECT string_agg(id, ' ') FROM (SELECT id FROM effects ORDER BY n) AS ordered").Scan(&applied))
		assert.Equal(t, strings.Join(ids, " "), applied)
	})
}

// awaitStuck waits for that many blocked aggregates and parked events.
func (r *rig) awaitStuck(blocked, parked int64) {
	r.t.Helper()
	r.await(func(t *assert.CollectT) {
		status := read[admin.Status](t, r, "/api/status")
		assert.Equal(t, []int64{blocked, parked}, []int64{status.Outbox.Blocked, status.Inbox.Parked})
	})
}

func (r *rig) awaitRun(id, state string) {
	r.t.Helper()
	r.await(func(t *assert.CollectT) { assert.Equal(t, state, read[admin.Run](t, r, "/api/runs/show?id="+id).State) })
}

func (r *rig) logs() string {
	text, err := os.ReadFile(r.logFile)
	assert.NoError(r.t, err)
	return string(text)
}

// local is a request as it comes from this machine.
func local(method, path, body string) *http.Request {
	request := httptest.NewRequest(method, "http://localhost:9464"+path, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:50000"
	return request
}

func (r *rig) serve(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return response
}

func (r *rig) get(path string) *httptest.ResponseRecorder {
	return r.serve(local(http.MethodGet, path, ""))
}

// change posts an action that must succeed on one thing.
func (r *rig) change(path, body string) {
	r.t.Helper()
	require.JSONEq(r.t, `{"count": 1}`, r.serve(local(http.MethodPost, path, body)).Body.String())
}

func read[T any](t require.TestingT, r *rig, path string) (value T) {
	response := r.get(path)
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &value))
	return value
}

func ownPostgres(t *testing.T) *dbtest.Server {
	t.Helper()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}
