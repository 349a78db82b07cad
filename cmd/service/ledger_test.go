package main

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// book is what the applicants expect: each application's payment, or "" for none.
type book map[string]string

// fill adds n applications, of which a fifth fail on identity and a fifth on risk.
func (b book) fill(calculator *system, n int) {
	for range n {
		amount := fmt.Sprintf("%d.25", 1_000_000+len(b))
		switch len(b) % 5 {
		case 0:
			b[calculator.applyAs("Unknown Applicant", amount, "4500000")] = ""
		case 1:
			b[calculator.applyAs("Test Applicant", amount, "1000000")] = ""
		default:
			b[calculator.applyAs("Test Applicant", amount, "4500000")] = amount
		}
	}
}

// audit requires every application to end, with one payment in the bank's ledger for each loan and no other.
func (b book) audit(calculator *system) {
	want := map[string][]string{}
	for id, amount := range b {
		status := "rejected"
		if amount != "" {
			status, want[id] = "paid_out", []string{amount}
		}
		require.Equal(calculator.t, status, calculator.ending(id).Status)
	}
	require.Equal(calculator.t, want, calculator.ledger(calculator.t))
}

func (s *system) ledger(t require.TestingT) map[string][]string {
	var ledger struct {
		Payments []struct {
			ApplicationID string `json:"application_id"`
			Amount        string
		}
	}
	require.Equal(t, http.StatusOK, s.request(t, http.MethodGet, "/api/bank/payments", "", nil, &ledger))
	paid := map[string][]string{}
	for _, p := range ledger.Payments {
		paid[p.ApplicationID] = append(paid[p.ApplicationID], p.Amount)
	}
	return paid
}

func TestSevenProcessesOnPostgresAndApacheKafkaPayEachLoanOnce(t *testing.T) {
	t.Parallel()
	env := []string{"KAFKA_BROKERS=" + strings.Join(kafkatest.Apache(t), ",")}
	for _, s := range allServices() {
		env = append(env, strings.ToUpper(s.name)+"_DATABASE_URL="+dbtest.Postgres(t))
	}
	var processes []*system
	for _, name := range serviceNames() {
		processes = append(processes, launch(t, env, "--config", "../../config/service.yaml", "--only", name))
	}
	calculator, loans := processes[0].ready(), book{}
	loans.fill(calculator, 200)
	loans.audit(calculator)

	var state systemState
	calculator.request(t, http.MethodGet, "/api/system", "", nil, &state)
	require.Nil(t, state.Faults)
	require.Equal(t, http.StatusNotFound, calculator.request(t, http.MethodPut, "/api/faults", "{}", nil, new(struct{})))
	requireHealthy(t, "../../config/services/payout.yaml", env)
	for _, p := range processes {
		p.stop(syscall.SIGTERM)
	}
}

func TestEachLoanIsPaidOnceThroughRefusalsKillsAndAFlakyBank(t *testing.T) {
	t.Parallel()
	const trouble = `{"refuse_publishes":true,"lose_acks":%t,"bank_flaky":%t}`
	data, loans := t.TempDir(), book{}
	shares := []string{"calculator", "identity,risk,approval", "account,documents,payout"}
	processes := make([]*system, len(shares))
	for i, only := range shares {
		processes[i] = launch(t, nil, "--data", data, "--only", only)
	}
	processes[0].ready().setFaults(fmt.Sprintf(trouble, true, true))
	loans.fill(processes[0], 50)
	for _, victim := range []int{2, 1, 0} {
		// Each kill comes while money moves, and with new applications under way.
		paid := len(processes[0].ledger(t))
		loans.fill(processes[0], 50)
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			require.Greater(t, len(processes[0].ledger(t)), paid)
		}, 3*time.Minute, 50*time.Millisecond)
		processes[victim].Kill()
		processes[victim] = launch(t, nil, "--data", data, "--only", shares[victim]).ready()
		processes[0].setFaults(fmt.Sprintf(trouble, false, true))
	}
	// The last few would otherwise wait out a run of bad luck at the longest backoff.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		require.GreaterOrEqual(t, len(processes[0].ledger(t)), 100)
	}, 3*time.Minute, 100*time.Millisecond)
	processes[0].setFaults(fmt.Sprintf(trouble, false, false))
	loans.audit(processes[0])
}
