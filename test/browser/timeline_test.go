package browser_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/test/browser/browsertest"
)

// follow loads the page that a link leads to. A click would race the next look at the page.
func follow(page *browsertest.Page, link string) {
	page.AwaitText(link, "")
	page.Do(chromedp.Navigate(browsertest.Eval[string](page, fmt.Sprintf("document.querySelector(%q).href", link))))
}

func isGreen(page *browsertest.Page) bool {
	return browsertest.Eval[bool](page, `document.querySelector("#calm").checkVisibility()`)
}

func fitsAPhone(t *testing.T, page *browsertest.Page, screenshot string) {
	t.Helper()
	page.Emulate(375, 740, "dark")
	assert.LessOrEqual(t, browsertest.Eval[int](page, "document.documentElement.scrollWidth"), 375)
	page.Screenshot(screenshot)
	page.Emulate(1280, 900, "light")
}

// followAStuckApplication has the bank refuse a payment, and finds that from the application's id alone.
func followAStuckApplication(t *testing.T, page *browsertest.Page, server, signIn string, bank *sql.DB) {
	_, err := bank.Exec(`ALTER TABLE payments ADD CONSTRAINT closed CHECK (false) NOT VALID`)
	require.NoError(t, err)
	answer, err := http.Post(server+"/api/applications", "application/json", strings.NewReader(
		`{"applicant":"Stuck Applicant","amount":"3000000","property_value":"4500000","monthly_income":"90000","years":30}`))
	require.NoError(t, err)
	defer answer.Body.Close()
	var application struct{ ID string }
	require.NoError(t, json.NewDecoder(answer.Body).Decode(&application))

	timeline := server + "/console/?q=" + application.ID
	page.Do(chromedp.Navigate(signIn), chromedp.Navigate(timeline))
	page.AwaitText("#stuck", "Stuck at payout")
	page.AwaitText("#stuck pre", "500")
	page.AwaitText("#timeline tr:has(.bad)", "payout")
	steps := page.Text("#timeline tbody")
	assert.Regexp(t, `(?s)calculator\s+published ApplicationSubmitted.*risk\s+applied.*approval\s+published ApplicationApproved.*payout\s+applied`, steps)
	assert.False(t, isGreen(page))
	page.Screenshot("timeline-stuck")
	fitsAPhone(t, page, "timeline-stuck-phone")

	follow(page, "#stuck a")
	page.AwaitText("#service", "payout")
	page.AwaitText("#found-runs .error", "500")
	page.Screenshot("timeline-action")

	_, err = bank.Exec(`ALTER TABLE payments DROP CONSTRAINT closed`)
	require.NoError(t, err)
	page.Do(chromedp.Navigate(timeline))
	page.AwaitText("#timeline", "published PayoutCompleted")
	page.AwaitText("#calm", "Nothing is stuck")
	page.Screenshot("timeline-done")
	assert.Empty(t, page.Errors())
}

func TestTheTimelineKeepsTextAsTextAndIsNeverGreenWhileAServiceIsUnknown(t *testing.T) {
	t.Parallel()
	const hostile = `<img src=x onerror="window.ran=1">&q=#'` + "\u202e"
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Poison(hostile+"id", hostile, hostile+strings.Repeat("long", 200)))
	r.Start()
	billing := r.Config
	billing.Service, billing.Database.URL = "billing", "sqlite:"+filepath.Join(t.TempDir(), "not-yet.db")
	services, err := admin.NewServices([]config.Config{config.Config(r.Config), config.Config(billing)}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer services.Close()
	r.Handler = services.Handler(config.Admin{Token: adminrig.Token})
	server, signIn := mount(r)

	page := browsertest.Open(t, signIn)
	page.AwaitText("#unknown", "billing")
	page.AwaitText(inRow("#services", "lending", ".detail"), "Handling is stuck")
	page.Screenshot("overview-unknown")
	assert.NotContains(t, browsertest.Eval[string](page, `[...document.links].join()`), "millrace:", "a link gives the token away")
	// The test makes the page's navigation itself, since a look at a page that is leaving fails.
	page.Await(`navigation.onnavigate = (event) => { window.going = event.destination.url; event.preventDefault(); }`)
	page.Type("#search input", "no such key\r")
	page.Await("window.going")
	page.Do(chromedp.Navigate(browsertest.Eval[string](page, "navigation.onnavigate = null, window.going")))
	page.AwaitText("#unfinished", "no such key")
	assert.NotContains(t, browsertest.Eval[string](page, "document.URL"), "millrace:", "the address is for sharing")
	page.Screenshot("timeline-none")

	timeline := server.URL + "/ops/millrace/?q=" + url.QueryEscape(hostile)
	page.Do(chromedp.Navigate(timeline))
	page.AwaitText("#stuck pre", "<img src=x")
	page.AwaitText("#timeline h2", "U+202E")
	assert.False(t, browsertest.Eval[bool](page, `Boolean(window.ran || document.querySelector("main img"))`))
	fitsAPhone(t, page, "timeline-hostile-phone")

	r.Mended.Store(true)
	follow(page, "#stuck a")
	page.Press("#found-parked .retry")
	r.AwaitEffects(hostile + "id")
	page.Do(chromedp.Navigate(timeline))
	page.AwaitText("#timeline .badge.applied", "applied")
	page.AwaitText("#unknown", "billing")
	page.AwaitText("#unfinished", "may not be the whole timeline")
	assert.False(t, isGreen(page))

	require.NoError(t, rig.Connect(t, billing).Migrate(t.Context()))
	page.AwaitText("#calm", "Nothing is stuck")
	assert.Empty(t, page.Errors())

	server.Close()
	page.AwaitText("#outage", "does not answer")
	assert.False(t, isGreen(page))
}

func TestOneServicesConsoleOffersTheTimeline(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Poison("bad", "loan-7", "no such rate"))
	r.Start()
	page := browse(r)
	page.Type("#search input", "loan-7\r")
	follow(page, "#whole-timeline")
	page.AwaitText("#stuck", "no such rate")
	follow(page, "#stuck a")
	page.AwaitText(inRow("#found-parked", "bad", ".retry"), "Retry")
}
