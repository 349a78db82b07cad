package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/payout"
	"github.com/millrace/millrace/internal/handlers/simulated/bank"
	"github.com/millrace/millrace/internal/handlers/wiring"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// startPayout gives each run one attempt, and puts onOrder in front of the bank's payment route.
func startPayout(r *rig.Rig, onOrder func(bank http.Handler, w http.ResponseWriter, r *http.Request)) (ledger *rig.Rig) {
	ledger, api, front := open(r.T, dbtest.SQLite(r.T), nil), http.NewServeMux(), http.NewServeMux()
	require.NoError(r.T, bank.Register(r.T.Context(), ledger.Client, api, http.NewServeMux(), quiet()))
	front.Handle("/", api)
	front.HandleFunc("POST /payments", func(w http.ResponseWriter, r *http.Request) { onOrder(api, w, r) })
	settings := payout.Settings{Attempts: 1, ReconcileEvery: 200 * time.Millisecond}
	run(r, func(app *wiring.App) error {
		return payout.Register(r.T.Context(), app, serve(r.T, front), settings, quiet())
	})
	return ledger
}

func halves(t *testing.T) (events.AccountOpened, events.DocumentsReady) {
	loan := approved(t, "Test Applicant")
	return events.AccountOpened{Fact: loan.Fact, AccountID: "a", Amount: loan.Amount}, events.DocumentsReady{Fact: loan.Fact}
}

func TestNothingIsPaidBeforeBothAccountAndDocuments(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		ledger := startPayout(r, http.Handler.ServeHTTP)
		accountA, documentsA := halves(t)
		accountB, documentsB := halves(t)
		deliver(r, accountA, accountA, documentsB, documentsB)
		const ticks = "millrace_runs WHERE kind <> 'pay_out'"
		r.AwaitAtLeast(r.Count(ticks)+2, ticks)
		require.Zero(t, r.Count("millrace_runs WHERE kind = 'pay_out'"))
		deliver(r, documentsA, documentsA, accountB, accountB)
		published[events.PayoutCompleted](r, 2)
		require.Equal(t, 2, ledger.Count("payments"))
	})
}

func TestAPaymentWhoseAttemptsRanOutIsOrderedAgain(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		var orders atomic.Int32
		ledger := startPayout(r, func(bank http.Handler, w http.ResponseWriter, r *http.Request) {
			if orders.Add(1) <= 2 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			bank.ServeHTTP(w, r)
		})
		opened, ready := halves(t)
		deliver(r, opened, ready)
		published[events.PayoutCompleted](r, 1)
		require.Equal(t, 1, ledger.Count("payments"))
		require.Equal(t, 2, r.Count("millrace_runs WHERE kind = 'pay_out' AND outcome = 'failed'"))
	})
}

func TestAPaymentWhoseEveryReplyIsLostIsFoundAtTheBank(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		ledger := startPayout(r, func(bank http.Handler, w http.ResponseWriter, r *http.Request) {
			bank.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
		})
		opened, ready := halves(t)
		deliver(r, opened, ready)
		reference := published[events.PayoutCompleted](r, 1)[0].BankReference
		require.Equal(t, 1, ledger.Count("payments"))
		require.Equal(t, 1, ledger.Count("payments WHERE reference = '"+reference+"'"))
	})
}

func TestAWrongAmountFailsTheReconciliationAndAnOutageDoesNot(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		var up atomic.Bool
		var lookups atomic.Int32
		bankURL := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodGet {
				lookups.Add(1)
			}
			if request.Method == http.MethodPost || !up.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			_, _ = w.Write([]byte(`{"payments":[{"reference":"r","amount":"1.00"}]}`))
		}))
		run(r, func(app *wiring.App) error {
			return payout.Register(t.Context(), app, bankURL, payout.Settings{Attempts: 1, ReconcileEvery: 200 * time.Millisecond}, quiet())
		})
		opened, ready := halves(t)
		deliver(r, opened, ready)
		const failedTicks = "millrace_runs WHERE kind <> 'pay_out' AND last_error <> ''"
		require.Eventually(t, func() bool { return lookups.Load() >= 3 }, rig.Patience, 20*time.Millisecond)
		require.Zero(t, r.Count(failedTicks))
		up.Store(true)
		r.AwaitAtLeast(1, failedTicks+" AND last_error LIKE '%another amount%'")
		published[events.PayoutCompleted](r, 0)
	})
}
