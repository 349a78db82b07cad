package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/web"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

func TestTheEmbeddedSystemKeepsItsApplicationsThroughAStopAndACrash(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "my data #1 100%")
	first := launch(t, nil, "--data", data).ready()
	sound := first.apply("4500000")
	require.True(t, first.verdict(sound).Acceptable)
	require.Equal(t, "16104.65", first.verdict(sound).MonthlyPayment.String())
	beforeStop := first.apply("3000000")
	first.stop(syscall.SIGTERM)
	require.FileExists(t, filepath.Join(data, "risk.db"))

	second := launch(t, nil, "--data", data).ready()
	require.Equal(t, []string{"the loan is over 80% of the property's value"}, second.verdict(beforeStop).Reasons)
	beforeCrash := second.apply("4500000")
	second.Kill()

	third := launch(t, nil, "--data", data).ready()
	for _, id := range []string{beforeCrash, third.apply("4500000"), sound} {
		require.True(t, third.verdict(id).Acceptable)
	}
	third.stop(syscall.SIGINT)
}

func TestASecondProcessOnTheSameDataIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := launch(t, nil, "--data", data).ready()
	written := filepath.Join(data, "calculator.yaml")
	before, err := os.ReadFile(written)
	require.NoError(t, err)

	second := launch(t, nil, "--data", data)
	require.Equal(t, exitFailed, second.Wait())
	require.Contains(t, second.Output(), "--data: another broker is using")

	after, err := os.ReadFile(written)
	require.NoError(t, err)
	require.Equal(t, string(before), string(after))
	first.verdict(first.apply("4500000"))
	requireHealthy(t, written, nil)
}

func TestTheFaultPanelHoldsALoanBackAndRefusesBadRequests(t *testing.T) {
	t.Parallel()
	s := launch(t, nil, "--data", t.TempDir()).ready()
	require.Equal(t, faults{BrokerStopped: true}, s.setFaults(`{"broker_stopped":true}`))
	id := s.apply("4500000")

	var problem web.RequestError
	require.Equal(t, http.StatusBadRequest, s.request(t, http.MethodPut, "/api/faults", `{"broker_stopped":false,"lose_acks":1}`, nil, &problem))
	require.Equal(t, "lose_acks", problem.Field)
	crossSite := http.Header{"Sec-Fetch-Site": {"cross-site"}}
	require.Equal(t, http.StatusForbidden, s.request(t, http.MethodPut, "/api/faults", `{"broker_stopped":false}`, crossSite, &problem))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var state systemState
		s.request(t, http.MethodGet, "/api/system", "", nil, &state)
		require.Len(t, state.Services, 7)
		require.Equal(t, serviceState{Name: "calculator", Pending: 1, Console: "/console/calculator/"}, state.Services[0])
		require.Equal(t, &faults{BrokerStopped: true}, state.Faults)
	}, time.Minute, 100*time.Millisecond)

	require.Equal(t, faults{BrokerStopped: true, BankFlaky: true}, s.setFaults(`{"bank_flaky":true}`))
	s.setFaults(`{"broker_stopped":false,"bank_flaky":false}`)
	require.Equal(t, "paid_out", s.ending(id).Status)
}

func TestOnePageHasTheMetricsOfAServicesRouterAndOfItsClient(t *testing.T) {
	t.Parallel()
	s := launch(t, nil, "--data", t.TempDir()).ready()
	s.ending(s.apply("4500000"))
	answer, err := http.Get(s.url + "/console/risk/metrics")
	require.NoError(t, err)
	defer answer.Body.Close()
	page, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	require.Contains(t, string(page), `watermill_handler_execution_time_seconds_count{handler_name="mortgage.applications",success="true"} 1`)
	require.Regexp(t, `millrace_inbox_events_total\{.*outcome="applied".*\} 1`, string(page))
	require.Contains(t, string(page), "go_goroutines")
}

func TestRiskFollowsTheRulesInTheFile(t *testing.T) {
	t.Parallel()
	kafka := kafkatest.Fake(t, broker.Options{AutoCreateTopics: true})
	path := writeSettings(t, kafka.Addrs()[0], "\ufeff"+strings.ReplaceAll(otherSettings()+minimalSettings+
		"  rate_percent: 6.5\n  max_loan_to_value_percent: 50\n  max_payment_to_income_percent: 20.5\n", "\n", "\r\n"))
	s := launch(t, nil, "--config", path).ready()
	verdict := s.verdict(s.apply("4500000"))
	require.Equal(t, "18962.04", verdict.MonthlyPayment.String())
	require.Equal(t, []string{
		"the loan is over 50% of the property's value", "the monthly payment is over 20.5% of the income",
	}, verdict.Reasons)
}

func requireHealthy(t *testing.T, configPath string, env []string) {
	status := proctest.Start(t, proctest.Command{
		Path: proctest.Build(t, "cmd/millrace"), Args: []string{"status", "--json", "--config", configPath}, Env: env,
	})
	require.Zero(t, status.Wait())
	require.Regexp(t, `"parked": ?0`, status.Stdout())
}

func TestTheWelcomesTokenOpensEveryConsole(t *testing.T) {
	t.Parallel()
	s := launch(t, nil, "--data", t.TempDir()).ready()
	signedIn := s.WaitLine(`(http://millrace:\w+@[\d.:]+)/console/`)[1]
	for url, want := range map[string]int{signedIn: http.StatusOK, s.url: http.StatusUnauthorized} {
		answer, err := http.Get(url + "/console/risk/api/status")
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		require.Equal(t, want, answer.StatusCode)
	}
}
