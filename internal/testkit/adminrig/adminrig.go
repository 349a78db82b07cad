// Package adminrig is the service that the tests of the admin API and of its console operate on.
package adminrig

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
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
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	Token = rig.AdminToken
	// Audit does not exist until a test creates it, so its events block.
	Audit = "audit"
)

// Service is a rig in which nothing is tried twice unless an operator asks.
type Service struct {
	*rig.Rig
	Handler http.Handler
	// Mended makes the handler accept the events of type "Poison", whose payload is otherwise its error.
	Mended atomic.Bool
}

func OnBoth(t *testing.T, test func(*testing.T, *Service), tunings ...rig.Tuning) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		test(t, New(t, url, tunings...))
	})
}

func New(t *testing.T, url string, tunings ...rig.Tuning) *Service {
	t.Helper()
	kafka := kafkatest.Fake(t, broker.Options{})
	require.NoError(t, kafka.CreateTopic(rig.Loans, 1, map[string]string{"max.message.bytes": "4000"}))
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "lending", url, kafka.Addrs()
	cfg.Forwarder.Backoff = millrace.Backoff{Min: time.Hour, Max: time.Hour}
	cfg.Forwarder.AlarmAge, cfg.Inbox.RetryParked = time.Second, 0
	r := &Service{Rig: rig.Connect(t, cfg, tunings...)}
	r.Kafka = kafka
	require.NoError(t, r.Migrate(t.Context()))
	r.Exec("CREATE TABLE effects (n integer NOT NULL, id text NOT NULL)")
	require.NoError(t, r.Handle("ledger", rig.Loans, r.apply))
	r.Handler = r.AdminHandler()
	return r
}

func (r *Service) apply(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	if e.Type == "Poison" && !r.Mended.Load() {
		return millrace.Permanent(errors.New(string(e.Payload)))
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO effects SELECT count(*), $1 FROM effects", e.ID)
	return err
}

func Fine(id, key string) millrace.Event {
	return millrace.Event{ID: id, Topic: rig.Loans, Key: key, Type: "RateChanged", Payload: []byte(`{"rate":"4.25"}`)}
}

func Poison(id, key, failure string) millrace.Event {
	return millrace.Event{ID: id, Topic: rig.Loans, Key: key, Type: "Poison", Payload: []byte(failure)}
}

func Oversized(id, key string) millrace.Event {
	return millrace.Event{ID: id, Topic: rig.Loans, Key: key, Type: "DeedScanned", Payload: []byte(strings.Repeat("x", 10_000))}
}

func Homeless(id, key string) millrace.Event {
	return millrace.Event{ID: id, Topic: Audit, Key: key, Type: "LoanAudited", Payload: []byte("{}")}
}

// CreateAudit also outlasts the 200 ms for which a forwarder remembers that a topic is missing.
// Nothing signals their end, and a retry within them would back off for the rig's hour.
func (r *Service) CreateAudit() {
	r.T.Helper()
	require.NoError(r.T, r.Kafka.CreateTopic(Audit, 1, nil))
	time.Sleep(250 * time.Millisecond)
}

// MailJob fails for good, with its argument as the error, until the rig is mended.
func (r *Service) MailJob() *millrace.Job[string] {
	return millrace.FireAndForget(r.Client, "send-offer", func(_ context.Context, failure string) error {
		if r.Mended.Load() {
			return nil
		}
		return millrace.Permanent(errors.New(failure))
	})
}

// AwaitEffects waits until exactly these events have been applied, in this order.
func (r *Service) AwaitEffects(ids ...string) {
	r.T.Helper()
	r.Eventually(func(t *assert.CollectT) {
		var applied string
		require.NoError(t, r.DB().QueryRow("SELECT string_agg(id, ' ') FROM (SELECT id FROM effects ORDER BY n) AS ordered").Scan(&applied))
		assert.Equal(t, strings.Join(ids, " "), applied)
	})
}

// AwaitStuck waits for that many blocked aggregates and parked events.
func (r *Service) AwaitStuck(blocked, parked int64) {
	r.T.Helper()
	r.Eventually(func(t *assert.CollectT) {
		status := Read[admin.Status](t, r, "/api/status")
		assert.Equal(t, []int64{blocked, parked}, []int64{status.Outbox.Blocked, status.Inbox.Parked})
	})
}

func (r *Service) AwaitRun(id, state string) {
	r.T.Helper()
	r.Eventually(func(t *assert.CollectT) { assert.Equal(t, state, Read[admin.Run](t, r, "/api/runs/show?id="+id).State) })
}

// Local is a request as it comes from this machine, with the token.
func Local(method, path, body string) *http.Request {
	request := httptest.NewRequest(method, "http://localhost:9464"+path, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:50000"
	request.SetBasicAuth("", Token)
	return request
}

func (r *Service) Serve(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	r.Handler.ServeHTTP(response, request)
	return response
}

func (r *Service) Get(path string) *httptest.ResponseRecorder {
	return r.Serve(Local(http.MethodGet, path, ""))
}

// Change posts an action that must succeed on one thing.
func (r *Service) Change(path, body string) {
	r.T.Helper()
	require.JSONEq(r.T, `{"count": 1}`, r.Serve(Local(http.MethodPost, path, body)).Body.String())
}

func Read[T any](t require.TestingT, r *Service, path string) (value T) {
	response := r.Get(path)
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &value))
	return value
}

func OwnPostgres(t *testing.T) *dbtest.Server {
	t.Helper()
	server, err := dbtest.Start(dbtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}
