package browser_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestTheContractHasThePagesFiguresAndLooks(t *testing.T) {
	t.Parallel()
	name := `</title><i>A & "B"</i> ` + strings.Repeat("W", 60)
	v := visit(t)
	v.AwaitText("#monthly-payment", "16\u00a0104.65")
	payment, interest := v.Text("#monthly-payment"), v.Text("#total-interest")
	before := time.Now().Truncate(time.Minute)
	v.apply(name)
	v.requirePaidOnce(1)
	card := v.Text(".paid_out")
	contract := browsertest.Eval[string](v.Page, `document.querySelector(".contract").href`)

	terms := openContractFromThePage(t, v.Page, contract, "contract")
	assert.Equal(t, name, terms["Borrower"])
	assert.Equal(t, payment, terms["Monthly payment"])
	assert.Equal(t, interest, terms["Total interest"])
	for label, want := range map[string]string{"Amount": "3\u00a0000\u00a0000.00", "Yearly rate": "5%", "Term": "30 years"} {
		assert.Equal(t, want, terms[label])
		assert.Contains(t, card, want)
	}
	approved, err := time.Parse("2 January 2006 at 15:04\u00a0UTC", terms["Approved on"])
	require.NoError(t, err)
	assert.WithinRange(t, approved, before, time.Now())
	assert.Contains(t, string(v.read(browsertest.Eval[string](v.Page, `document.querySelector("p a").pathname`))), "\n1,16104.65,")
	v.Emulate(320, 800, "light")
	assert.Equal(t, 1, browsertest.Eval[int](v.Page, `document.querySelector("strong").getClientRects().length`), "lines of the payment")
	assert.Empty(t, v.Errors())

	v.Press("nav a")
	v.AwaitText(".paid_out", name)
}

// firstReleaseContract is what that release stored for a loan.
const firstReleaseContract = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Loan contract</title>
<h1>Loan contract</h1>
<p>An example, which binds nobody.</p>
<dl>
  <dt>Borrower</dt><dd><bdi>Test Applicant</bdi></dd>
  <dt>Application</dt><dd>0b9f6c1e-5a3d-4e7b-9c2a-8d4f1e6a7b30</dd>
  <dt>Approved</dt><dd>2 March 2026</dd>
  <dt>Amount</dt><dd>3000000.00</dd>
  <dt>Yearly rate</dt><dd>5%</dd>
  <dt>Instalments</dt><dd>360</dd>
  <dt>Monthly payment</dt><dd>16104.65</dd>
  <dt>Total interest</dt><dd>2797672.91</dd>
</dl>
<p>The borrower repays the loan as the repayment schedule says. The last instalment settles the rounding.</p>
</html>
`

func TestAContractOfTheFirstReleaseGetsThePagesLooksAndKeepsItsText(t *testing.T) {
	t.Parallel()
	const id = "0b9f6c1e-5a3d-4e7b-9c2a-8d4f1e6a7b30"
	data := t.TempDir()
	server := listeningMortgages(t, nil, "--data", data)
	db, err := sql.Open("sqlite", filepath.Join(data, "documents.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`INSERT INTO folders VALUES ($1)`, id)
	require.NoError(t, err)
	_, err = db.Exec(`INSERT INTO documents VALUES ($1, 'contract', 'text/html; charset=utf-8', $2)`, id, firstReleaseContract)
	require.NoError(t, err)

	page := browsertest.Open(t, server)
	openContractFromThePage(t, page, server+"/api/applications/"+id+"/documents/contract", "contract-first-release")
	served := browsertest.Eval[string](page, `document.body.innerHTML`)
	assert.Contains(t, served, firstReleaseContract[strings.Index(firstReleaseContract, "<h1>"):strings.Index(firstReleaseContract, "</html>")])
	page.Press("nav a")
	page.AwaitText("#connection", "Online")
}

// openContractFromThePage checks a contract's looks against those of the page that is open,
// and returns its terms by their labels.
func openContractFromThePage(t *testing.T, page *browsertest.Page, url, screenshot string) map[string]string {
	t.Helper()
	style := func(selector, property string) string {
		return browsertest.Eval[string](page, fmt.Sprintf(`getComputedStyle(document.querySelector(%q))[%q]`, selector, property))
	}
	looks := func(backdrop, sheet string) []string {
		return []string{
			style(backdrop, "backgroundColor"), style(sheet, "backgroundColor"),
			style("h1", "color"), style("dt", "color"), style("h1", "fontFamily"), style("body", "fontFamily"),
		}
	}
	pageLooks := map[string][]string{}
	for _, scheme := range []string{"light", "dark"} {
		page.Emulate(1280, 900, scheme)
		pageLooks[scheme] = looks("body", "section")
	}
	require.NotEqual(t, pageLooks["light"], pageLooks["dark"])

	page.Do(chromedp.Navigate(url))
	for scheme, want := range pageLooks {
		for _, width := range []int64{320, 390, 1280} {
			page.Emulate(width, 800, scheme)
			assert.Equal(t, want, looks("html", "body"), scheme)
			assert.Empty(t, browsertest.Eval[[]string](page,
				`[...document.querySelectorAll("html, dd")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName)`), "too wide for %d pixels", width)
			page.Screenshot(fmt.Sprintf("%s-%s-%d", screenshot, scheme, width))
		}
	}

	page.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Media: "print", Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
		})
		return err
	}))
	const black, white = "rgb(0, 0, 0)", "rgb(255, 255, 255)"
	assert.Equal(t, []string{white, white}, []string{style("html", "backgroundColor"), style("body", "backgroundColor")})
	assert.Equal(t, []string{black}, browsertest.Eval[[]string](page,
		`[...new Set([...document.body.querySelectorAll("*")].map(e => getComputedStyle(e).color))]`))
	assert.False(t, browsertest.Eval[bool](page, `document.querySelector("nav a").checkVisibility()`), "paper has no way back")
	page.Emulate(1280, 900, "light")

	return browsertest.Eval[map[string]string](page,
		`Object.fromEntries([...document.querySelectorAll("dt")].map(dt => [dt.innerText, dt.nextElementSibling.innerText]))`)
}
