package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/account"
	"github.com/millrace/millrace/internal/handlers/approval"
	"github.com/millrace/millrace/internal/handlers/documents"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/identity"
	"github.com/millrace/millrace/internal/handlers/simulated"
	"github.com/millrace/millrace/internal/handlers/simulated/registry"
	"github.com/millrace/millrace/internal/handlers/wiring"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestIdentityOutlastsAFlakyRegistryAndAsksItOncePerApplicant(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		outside, mux := open(t, dbtest.SQLite(t), nil), http.NewServeMux()
		require.NoError(t, registry.Register(t.Context(), outside.Client, mux, quiet()))
		faults := simulated.Faults{DB: outside.DB()}
		require.NoError(t, faults.SetFlaky(t.Context(), true))
		run(r, func(app *wiring.App) error { return identity.Register(app, serve(t, mux)) })
		for range 10 {
			for _, name := range []string{"Test Applicant", "Unknown Applicant"} {
				a := approved(t, name)
				deliver(r, events.ApplicationSubmitted{Fact: a.Fact, Loan: a.Loan, Applicant: name, PropertyValue: a.Amount, MonthlyIncome: a.Amount})
			}
		}
		r.AwaitAtLeast(1, "millrace_runs WHERE last_error <> ''")
		require.NoError(t, faults.SetFlaky(t.Context(), false))
		for _, verified := range published[events.IdentityVerified](r, 10) {
			require.Equal(t, "Test Applicant", verified.Applicant)
		}
		published[events.IdentityRejected](r, 10)
		require.Equal(t, 20, outside.Count("checks"))
	})
}

func TestApprovalDecidesOnceWhicheverReportComesFirst(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		run(r, func(app *wiring.App) error { return approval.Register(t.Context(), app) })
		var together []events.Contract
		for range 20 {
			a := approved(t, "Test Applicant")
			together = append(together, events.IdentityVerified{Fact: a.Fact, Applicant: a.Applicant},
				events.RiskAssessed{Fact: a.Fact, Terms: a.Terms, Acceptable: true})
		}
		deliver(r, together...)
		deliver(r, together...)
		loan := published[events.ApplicationApproved](r, 20)[0]
		require.Equal(t, "Test Applicant 16104.65", loan.Applicant+" "+loan.MonthlyPayment.String())

		a, b := approved(t, "").Fact, approved(t, "").Fact
		deliver(r, events.IdentityRejected{Fact: a, Reason: "who"}, events.RiskAssessed{Fact: b, Terms: loan.Terms, Reasons: []string{"risk"}})
		published[events.ApplicationRejected](r, 0)
		deliver(r, events.IdentityRejected{Fact: b, Reason: "who"}, events.RiskAssessed{Fact: a, Terms: loan.Terms, Acceptable: true})
		reasons := map[string][]string{}
		for _, e := range published[events.ApplicationRejected](r, 2) {
			reasons[e.ApplicationID] = e.Reasons
		}
		require.Equal(t, map[string][]string{a.ApplicationID: {"who"}, b.ApplicationID: {"who", "risk"}}, reasons)
	})
}

func TestALoanApprovedTwiceHasOneAccount(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		run(r, func(app *wiring.App) error { return account.Register(t.Context(), app) })
		loan := approved(t, "Test Applicant")
		deliver(r, loan, loan)
		require.Equal(t, "3000000.00", published[events.AccountOpened](r, 1)[0].Amount.String())
		require.Equal(t, 1, r.Count("accounts"))
	})
}

func TestDocumentsResumeFromTheirCheckpointAndKeepMarkupAsText(t *testing.T) {
	each(t, func(t *testing.T, r *rig.Rig) {
		mux, loan := http.NewServeMux(), approved(t, "<script>alert(1)</script>")
		run(r, func(app *wiring.App) error { return documents.Register(t.Context(), app, mux, quiet()) })
		get := func(path string) *httptest.ResponseRecorder {
			answer := httptest.NewRecorder()
			mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/api/applications/"+path, nil))
			return answer
		}
		r.Exec("CREATE UNIQUE INDEX only_the_first ON documents (application_id)")
		deliver(r, loan, loan)
		r.AwaitAtLeast(1, "millrace_runs WHERE last_error <> ''")
		published[events.DocumentsReady](r, 0)
		for _, path := range []string{loan.ApplicationID + "/documents/schedule", loan.ApplicationID + "/documents/%00", "%ff/documents/contract"} {
			require.Equal(t, http.StatusNotFound, get(path).Code, path)
		}
		r.Exec("DROP INDEX only_the_first")
		published[events.DocumentsReady](r, 1)
		require.Equal(t, 1, r.Count("millrace_runs"))

		contract := get(loan.ApplicationID + "/documents/contract")
		require.Contains(t, contract.Body.String(), "&lt;script&gt;alert(1)")
		require.Contains(t, contract.Header().Get("Content-Security-Policy"), "default-src 'none'")
		lines := strings.Fields(get(loan.ApplicationID + "/documents/schedule").Body.String())
		require.Len(t, lines, 361)
		require.Equal(t, "1,16104.65,3604.65,12500.00,2996395.35", lines[1])
	})
}
