package browser_test

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/browser/browsertest"
)

func (v *visitor) awaitInView(selector string) {
	v.Await(`(box => box?.top >= 0 && box.bottom <= innerHeight)(document.querySelector("` + selector + `")?.getBoundingClientRect())`)
}

// declineARepeat requires the question, and answers it as a second press of Enter does.
func (v *visitor) declineARepeat() {
	v.Press("#apply button")
	v.AwaitText("#repeat", "already applied for 2\u00a0000\u00a0000.00 over 30 years at 5%")
	v.awaitInView("#repeat")
	v.Do(chromedp.KeyEvent("\r"))
	v.Await(`!document.querySelector("#repeat").open`)
}

func TestAVisitorWhoComesBackFindsTheFormAndTheCardAndIsAskedBeforeASecondLoan(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.Emulate(360, 740, "light")
	v.fill("#amount", "2 000 000")
	v.apply("Test Applicant")
	v.Press("#apply-status a")
	v.awaitInView("#applications summary")
	v.requirePaidOnce(1)
	v.declineARepeat()

	v.Press(".contract")
	v.Press("nav a")
	v.AwaitText("#services", "payout")
	v.awaitInView("#applications summary")
	require.Equal(t, []string{"2 000 000", "Test Applicant"}, []string{v.value("#amount"), v.value("#applicant")})
	v.declineARepeat()

	v.fill("#applicant", "test  applicant ")
	v.fill("#amount", "1 000 000")
	v.Emulate(360, 2800, "light") // a screenshot of more than the window leaves a dialog out
	v.Press("#apply button")
	v.AwaitText("#repeat", "would add a loan of 1\u00a0000\u00a0000.00")
	v.Screenshot("repeat")
	v.Press("#repeat .primary")

	v.openSecondTab()
	v.Await(`window.second?.document.querySelector(".paid_out")`)
	v.Await(`(second.document.querySelector("#apply button").click(), true)`)
	v.Await(`second.document.querySelector("#repeat").open`)
	require.Equal(t, 1, v.count("#applications details"))

	// Consent covers one more loan, in whichever tab it is given.
	v.Press("#apply button")
	v.Press("#repeat-apply")
	v.requirePaidOnce(2)
	v.Await(`(second.document.querySelector("#repeat-apply").click(), true)`)
	v.Await(`second.document.querySelector("#repeat[open] #repeat-earlier")?.textContent.startsWith("1")`)
	require.Len(t, v.wire.posted(), 2)
	require.Empty(t, v.Errors())
}

func TestThePageHasItsOwnWordsForLostStorageAndAMissingContract(t *testing.T) {
	t.Parallel()
	v := visit(t)
	origin := browsertest.Eval[string](v.Page, "location.origin")
	v.apply("Paid Applicant")
	v.requirePaidOnce(1)
	v.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: origin, StorageTypes: "all"})
		return err
	}))
	v.AwaitText("#no-applications", "This site's data was cleared")
	require.NotContains(t, v.Text("#apply"), "Saved")
	v.apply("Later Applicant")
	v.AwaitText("#ledger-total", "2 payments for 2 loans")
	v.AwaitText("#payments", "Paid Applicant")
	require.Equal(t, 1, v.count("#applications details"))

	v.Press("#quote summary")
	v.Await(`(e => (e.scrollTop = 999, e.scrollTop && Math.abs(e.querySelector("th").getBoundingClientRect().y - e.getBoundingClientRect().y) < 2))(document.querySelector(".scroll"))`)

	v.Do(chromedp.Navigate(origin + "/api/applications/1234/documents/contract"))
	v.AwaitText("h1", "No such document")
	v.Screenshot("no-document")

	v.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
			for (const name of ["indexedDB", "sessionStorage"]) {
				Object.defineProperty(window, name, {get() { throw new DOMException("Access is denied", "SecurityError"); }});
			}`})
		return err
	}))
	v.Press("nav a")
	v.AwaitText("#storage-problem", "this browser's storage is blocked or full")
	v.AwaitText("#connection", "Online")
	v.fill("#applicant", "Denied Applicant\r")
	v.AwaitText("#apply-status", "Not saved and not sent: this browser's storage is blocked or full.")
	v.Screenshot("storage-denied")
	require.Len(t, v.wire.posted(), 2)
}
