package browser_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/test/browser/browsertest"
)

func screenshots(page *browsertest.Page, name string) {
	page.Emulate(380, 800, "light")
	page.Screenshot(name + "-phone")
	page.Emulate(1280, 800, "light")
	page.Screenshot(name)
}

func TestRunsThatKeepFailingRaiseAWarningAndAreGrouped(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	job := millrace.FireAndForget(r.Client, "verify", func(_ context.Context, person string) error {
		if r.Mended.Load() {
			return nil
		}
		return errors.New("the registry answered 503 for " + person)
	}, millrace.JobAttempts(20), millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
	first, second := rig.Enqueue(r.Rig, job, "p1"), rig.Enqueue(r.Rig, job, "p2")
	r.Start()
	page := browse(r)
	r.AwaitRuns(2, "failures = 1")
	page.AwaitText("#calm", "No alarm")
	for failures := 2; failures <= 3; failures++ {
		for _, id := range []string{first, second} {
			r.Change("/api/runs/retry", fmt.Sprintf(`{"ids": [%q]}`, id))
		}
		r.AwaitRuns(2, fmt.Sprint("failures = ", failures))
	}
	page.AwaitText("#banners", `"verify" keeps failing, in 2 of its unfinished runs (the registry answered 503`)
	page.Await(`document.querySelector("#calm").hidden`)
	page.AwaitText("#runs .groups", "still being retried")
	page.Press("#runs .members")
	page.AwaitText("#runs .rows", "Only the members")
	page.AwaitText(inRow("#runs", first, ".state"), "keeps failing")
	screenshots(page, "failing")

	r.Mended.Store(true)
	confirm(page, "#runs .groups .retry", "For each of 2 failing runs")
	page.AwaitText("#calm", "No alarm")
}

func TestOwedCompensationsAreShownAndCountedBeforeTheyAreCalledOff(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	job := millrace.FireAndForget(r.Client, "charge", func(context.Context, string) error { return errors.New("declined") },
		millrace.JobAttempts(1), millrace.JobBackoff(millrace.Backoff{Min: time.Hour, Max: time.Hour}))
	job.OnFailure(func(_ context.Context, _ *millrace.Tx, refund string, _ error) error {
		if refund == "works" {
			return nil
		}
		return errors.New("no ledger")
	})
	refunded, owed := rig.Enqueue(r.Rig, job, "works"), rig.Enqueue(r.Rig, job, "fails")
	rig.Enqueue(r.Rig, job, "fails")
	r.Start()
	r.AwaitRuns(3, "hook_error IS NOT NULL OR hook_done_at IS NOT NULL")
	page := browse(r)
	page.AwaitText(inRow("#runs", owed, ".state"), "compensation owed")
	page.AwaitText(inRow("#runs", refunded, ".state"), "compensated")
	require.NotContains(t, page.Text(inRow("#runs", refunded, ".actions")), "Retry")
	screenshots(page, "owed")
	page.Press(inRow("#runs", owed, ".view"))
	page.AwaitText("#details", "failed, compensation owed")
	page.AwaitText("#details", "no ledger")
	page.Do(chromedp.KeyEvent(kb.Escape))

	page.Press("#runs .groups .cancel")
	page.AwaitText("#confirm", "For each of 2 failed runs whose compensation is still owed: The compensation is called off")
	page.AwaitText("#confirm", "For 1 compensated run")
	screenshots(page, "call-off")
	page.Press("#confirm .danger")
	page.AwaitText(inRow("#runs", owed, ".state"), "compensation called off")
}

func TestAConfirmationIsRefusedOnceItsRunHasChanged(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.Postgres(t))
	later := rig.Enqueue(r.Rig, r.MailJob(), "", millrace.StartAfter(240*time.Hour))
	_, url := mount(r)
	page := browsertest.Open(t, url+"/")
	page.Press(inRow("#runs", later, ".start"))
	page.AwaitText("#confirm", "For 1 waiting run")
	r.Change("/api/runs/cancel", fmt.Sprintf(`{"ids": [%q]}`, later))
	page.Press("#confirm .danger")
	page.AwaitText("#notice", "Not done: what you confirmed has changed")

	page.Press(inRow("#runs", later, ".retry"))
	page.AwaitText("#confirm", "This undoes the cancellation")
	page.AwaitText("#confirm", "no longer waits until it is due")
	r.AwaitRun(later, "cancelled")
	page.Press("#confirm .danger")
	r.AwaitRun(later, "waiting")
}

func TestFiltersKeepTypingMatchLooselyAndLetGoOfAnEmptyGroup(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Oversized("big", "loan-1"), adminrig.Poison("a", "a", "no rate for 7 years"), adminrig.Poison("b", "b", "closed"))
	r.Start()
	page := browse(r)
	page.AwaitText(inRow("#blocked", "big", ".error"), "large")
	page.Type("#blocked [name=key]", "x"+kb.Enter)
	page.AwaitText("#blocked .rows", "Nothing matches")
	page.Type("#blocked [name=key]", kb.Backspace+kb.Tab)
	page.AwaitText(inRow("#blocked", "big", ".error"), "large")
	page.Do(chromedp.KeyEvent("Too Large"))
	require.Equal(t, "Too Large", browsertest.Eval[string](page, `document.querySelector("#blocked [name=error]").value`))
	page.Do(chromedp.KeyEvent(kb.Enter))

	page.Type("#parked [name=error]", "No Rate for # years"+kb.Enter)
	awaitRows(page, "#parked .rows", 1)
	page.Press("#parked .clear")
	awaitRows(page, "#parked .groups", 2)
	page.Press("#parked .groups .members")
	awaitRows(page, "#parked .rows", 1)
	confirm(page, "#parked .groups tr:has([aria-pressed=true]) .skip", "Skip 1 event?")
	page.Await(`!location.hash.includes("group")`)
	page.AwaitText("#parked .rows .state", "blocked")

	require.Contains(t, browsertest.Eval[string](page, `location.hash`), "blocked.error=Too+Large")
	page.AwaitText(inRow("#blocked", "big", ".error"), "large")
}
