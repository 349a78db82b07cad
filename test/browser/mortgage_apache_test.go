package browser_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestThePagePaysALoanOnceOnPostgresAndApacheKafka(t *testing.T) {
	// The system's topics and consumer groups have fixed names, so it cannot share a cluster.
	cluster, err := kafkatest.StartCluster(t.Context(), kafkatest.ClusterOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	bankURL := dbtest.Postgres(t)
	env := []string{"KAFKA_BROKERS=" + strings.Join(cluster.Addrs(), ","), "BANK_DATABASE_URL=" + bankURL}
	for _, name := range []string{"CALCULATOR", "IDENTITY", "RISK", "APPROVAL", "ACCOUNT", "DOCUMENTS", "PAYOUT", "REGISTRY"} {
		env = append(env, name+"_DATABASE_URL="+dbtest.Postgres(t))
	}
	server, signIn := mortgagesWithConsole(t, env, "--config", "../../config/service.yaml")

	page := browsertest.Open(t, server)
	page.AwaitText("#connection", "Online")
	page.Await(`!document.querySelector("#apply button").disabled`)
	page.Type("#applicant", "Test Applicant\r")
	page.AwaitText(".paid_out", "Test Applicant")
	page.AwaitText("#services", "payout")
	page.Await(`!document.querySelector("#services .pending, #services .parked")`)
	page.AwaitText("#ledger-total", "1 payment for 1 loan")
	page.Screenshot("mortgage-apache")
	assert.False(t, browsertest.Eval[bool](page, `document.querySelector("#faults").checkVisibility()`), "only the embedded broker has switches")
	assert.Empty(t, page.Errors())
	id := browsertest.Eval[string](page, `document.querySelector(".paid_out .contract").pathname.split("/")[3]`)

	bank, err := sql.Open("postgres", bankURL)
	require.NoError(t, err)
	defer bank.Close()
	var payments string
	require.NoError(t, bank.QueryRow(`SELECT string_agg(application_id || ' ' || amount, ', ') FROM payments`).Scan(&payments))
	assert.Equal(t, id+" 3000000.00", payments)
	payouts := kafkatest.Records(t, cluster.Addrs(), "mortgage.payouts")
	require.NotEmpty(t, payouts)
	assert.Equal(t, id, string(payouts[0].Key))

	followAStuckApplication(t, page, server, signIn, bank)
}

// listeningMortgages starts the mortgage system and returns its URL.
func listeningMortgages(t *testing.T, env []string, args ...string) string {
	t.Helper()
	server, _ := mortgagesWithConsole(t, env, args...)
	return server
}

// mortgagesWithConsole also returns the address that signs a browser in to the console.
func mortgagesWithConsole(t *testing.T, env []string, args ...string) (server, signIn string) {
	t.Helper()
	found := proctest.Start(t, proctest.Command{
		Path: proctest.Build(t, "cmd/service"), Args: append(args, "--listen", "127.0.0.1:0"), Env: env,
	}).WaitLine(`http://millrace:\w+@([\d.:]+)/console/`)
	return "http://" + found[1], found[0]
}
