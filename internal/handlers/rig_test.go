package handlers_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

const patience = time.Minute

// rig runs one service, and plays its neighbours through the same outbox.
type rig struct {
	t      *testing.T
	client *millrace.Client
}

func each(t *testing.T, test func(t *testing.T, r rig)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		r := rig{t, open(t, url, kafkatest.Fake(t, broker.Options{AutoCreateTopics: true}).Addrs())}
		require.NoError(t, r.client.Migrate(t.Context()))
		test(t, r)
	})
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func open(t *testing.T, url string, brokers []string) *millrace.Client {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "test", url, brokers
	client, err := millrace.Open(t.Context(), cfg, millrace.WithLogger(quiet()))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

// run takes the error of a service's Register.
func (r rig) run(registered error) {
	require.NoError(r.t, registered)
	done := make(chan error)
	go func() { done <- r.client.Run(r.t.Context()) }()
	r.t.Cleanup(func() { require.NoError(r.t, <-done) })
}

// deliver waits until each event is handled. Each gets a new ID, so the inbox stops no repeat.
func (r rig) deliver(all ...events.Contract) {
	handled := r.count("millrace_inbox") + len(all)
	require.NoError(r.t, r.client.Command(r.t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for _, e := range all {
			payload, err := json.Marshal(e)
			require.NoError(r.t, err)
			require.NoError(r.t, tx.Publish(ctx, millrace.Event{
				Topic: e.Route().Topic, Type: e.Route().Type, Key: e.About().ApplicationID, Payload: payload,
			}))
		}
		return nil
	}))
	r.await(handled, "millrace_inbox")
}

func (r rig) count(from string) (n int) {
	assert.NoError(r.t, r.client.DB().QueryRow("SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func (r rig) await(least int, from string) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.count(from) >= least }, patience, 20*time.Millisecond, from)
}

func (r rig) exec(statement string) {
	_, err := r.client.DB().Exec(statement)
	require.NoError(r.t, err)
}

// published waits for n events of type E in the outbox, and requires that there are no more.
func published[E events.Contract](r rig, n int) (all []E) {
	r.t.Helper()
	var e E
	from := "millrace_outbox WHERE type = '" + e.Route().Type + "'"
	r.await(n, from)
	rows, err := r.client.DB().Query("SELECT payload FROM " + from)
	require.NoError(r.t, err)
	defer rows.Close()
	for rows.Next() {
		var payload []byte
		var e E
		require.NoError(r.t, rows.Scan(&payload))
		require.NoError(r.t, json.Unmarshal(payload, &e))
		all = append(all, e)
	}
	require.NoError(r.t, rows.Err())
	require.Len(r.t, all, n)
	return all
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func approved(t *testing.T, applicant string) events.ApplicationApproved {
	amount, err := money.ParseAmount("3000000")
	require.NoError(t, err)
	loan, rate := money.Loan{Amount: amount, Years: 30}, money.WholePercent(5)
	return events.ApplicationApproved{
		Fact: events.Now(uuid.NewString()), Applicant: applicant,
		Terms: events.Terms{Loan: loan, Rate: rate, MonthlyPayment: loan.MonthlyPayment(rate)},
	}
}
