package handlers_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/money"
	"github.com/millrace/millrace/internal/handlers/wiring"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// each gives test one service, whose neighbours it plays through the same outbox.
func each(t *testing.T, test func(t *testing.T, r *rig.Rig)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		r := open(t, url, kafkatest.Fake(t, broker.Options{AutoCreateTopics: true}).Addrs())
		require.NoError(t, r.Migrate(t.Context()))
		test(t, r)
	})
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func open(t *testing.T, url string, brokers []string) *rig.Rig {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL, cfg.Kafka.Brokers = "test", url, brokers
	return rig.Connect(t, cfg)
}

// run runs the service that register sets up, until the test ends.
func run(r *rig.Rig, register func(*wiring.App) error) {
	app, err := wiring.New(r.Client, prometheus.NewRegistry(), slog.New(slog.NewTextHandler(r.Logs, nil)))
	require.NoError(r.T, err)
	require.NoError(r.T, register(app))
	ended := make(chan error, 1)
	go func() { ended <- app.Run(r.T.Context()) }()
	r.T.Cleanup(func() { require.NoError(r.T, rig.Receive(r.T, ended)) })
}

// deliver waits until each event is handled. Each gets a new ID, so the inbox stops no repeat.
func deliver(r *rig.Rig, all ...events.Contract) {
	handled := r.Count("millrace_inbox") + len(all)
	require.NoError(r.T, r.Command(r.T.Context(), func(ctx context.Context, tx *millrace.Tx) error {
		for _, e := range all {
			payload, err := json.Marshal(e)
			require.NoError(r.T, err)
			require.NoError(r.T, tx.Publish(ctx, millrace.Event{
				Topic: e.Route().Topic, Type: e.Route().Type, Key: e.About().ApplicationID, Payload: payload,
			}))
		}
		return nil
	}))
	r.AwaitAtLeast(handled, "millrace_inbox")
}

// published waits for n events of type E in the outbox, and requires that there are no more.
func published[E events.Contract](r *rig.Rig, n int) (all []E) {
	r.T.Helper()
	var e E
	from := "millrace_outbox WHERE type = '" + e.Route().Type + "'"
	r.AwaitAtLeast(n, from)
	rows, err := r.DB().Query("SELECT payload FROM " + from)
	require.NoError(r.T, err)
	defer rows.Close()
	for rows.Next() {
		var payload []byte
		var e E
		require.NoError(r.T, rows.Scan(&payload))
		require.NoError(r.T, json.Unmarshal(payload, &e))
		all = append(all, e)
	}
	require.NoError(r.T, rows.Err())
	require.Len(r.T, all, n)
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
