package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/browsertest"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// mount serves the console under a prefix, and nothing outside it.
func (r *rig) mount() (server *httptest.Server, url string) {
	mux := http.NewServeMux()
	mux.Handle("/ops/millrace/", http.StripPrefix("/ops/millrace", r.handler))
	server = httptest.NewServer(mux)
	r.t.Cleanup(server.Close)
	return server, server.URL + "/ops/millrace"
}

// browse opens the console, which must log no error.
func (r *rig) browse() *browsertest.Page {
	_, url := r.mount()
	page := browsertest.Open(r.t, url)
	r.t.Cleanup(func() { assert.Empty(r.t, page.Errors()) })
	return page
}

func inRow(table, id, control string) string {
	return fmt.Sprintf(`%s tr[data-id*='"%s"'] %s`, table, id, control)
}

func TestTheConsoleMendsTheOutbox(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.Postgres(t))
	r.publish(oversized("big", "loan-1"), fine("next", "loan-1"), homeless("lost-1", "loan-2"), homeless("lost-2", "loan-3"))
	r.start()
	page := r.browse()
	page.AwaitText("#outbox-alarm", "Sending is stuck for 3 aggregates")
	page.AwaitText(inRow("#blocked", "big", ".error"), "large")
	page.AwaitText(inRow("#pending", "next", ".state"), "pending")
	page.Await(`document.title === "Alarm · lending · Millrace"`)

	page.Press(inRow("#blocked", "big", ".skip"))
	page.AwaitText("#confirm", "It will never be sent")
	page.Screenshot("skip")
	page.Press("#confirm .danger")
	r.awaitEffects("next")

	for _, decline := range []string{kb.Escape, kb.Enter} {
		page.Press(inRow("#blocked", "lost-1", ".skip"))
		page.AwaitText("#confirm", "lost-1")
		page.Do(chromedp.KeyEvent(decline))
		page.Await(`!document.querySelector("[aria-busy]")`)
		require.Equal(t, "blocked", read[admin.OutboxEvent](t, r, "/api/outbox/show?id=lost-1").State)
	}

	r.createAudit()
	page.Press(inRow("#blocked", "lost-1", ".retry"))
	r.awaitStuck(1, 0)
	page.Press("#retry-outbox")
	page.AwaitText("#calm", "No alarm")
	page.AwaitText("#drain", "drained")
	assert.Len(t, kafkatest.Records(t, r.kafka.Addrs(), audit), 2)

	page.Type("#history [name=topic]", loans)
	page.Type("#history [name=key]", "loan-1"+kb.Enter)
	page.AwaitText(inRow("#history-outbox", "big", ".state"), "skipped")
	page.AwaitText(inRow("#history-outbox", "next", ".state"), "sent")
	page.Screenshot("calm")
}

func TestTheConsoleMendsTheInbox(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t))
	r.publish(poison("a1", "a", "no rate"), fine("a2", "a"), poison("b1", "b", "no rate"), fine("b2", "b"), poison("c1", "c", "no rate"))
	r.start()
	page := r.browse()
	page.AwaitText("#inbox-alarm", "3 parked events, with 2 more waiting behind")
	page.Press(inRow("#parked", "a1", "a"))
	page.AwaitText(inRow("#history-inbox", "a2", ".state"), "queued")

	page.Press(inRow("#parked", "a1", ".skip"))
	page.AwaitText("#confirm", "This consumer will never apply it")
	page.Press("#confirm .danger")
	r.awaitEffects("a2")
	page.AwaitText(inRow("#history-inbox", "a1", ".state"), "skipped")

	r.mended.Store(true)
	page.Press(inRow("#parked", "b1", ".retry"))
	r.awaitEffects("a2", "b1", "b2")
	page.Press("#retry-inbox")
	r.awaitEffects("a2", "b1", "b2", "c1")
	page.AwaitText("#calm", "No alarm")
}

func TestTheConsoleRetriesAndCancelsRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t))
	job := r.mailJob()
	first, second, later := r.enqueue(job, "mailbox full"), r.enqueue(job, "no such user"), r.enqueue(job, "", millrace.StartAfter(time.Hour))
	require.NoError(t, r.Schedule("sync-rates", "@every 24h", func(context.Context) error { return nil }))
	r.start()
	page := r.browse()
	page.AwaitText("#runs-warning", "2 runs failed")
	page.AwaitText(inRow("#schedules", "sync-rates", ".when"), "@every 24h")

	page.Press(inRow("#runs", later, ".cancel"))
	page.Press("#confirm .danger")
	r.awaitRun(later, "cancelled")
	page.Type("#runs select", "f")
	page.Await(`document.querySelectorAll("#runs tbody tr").length === 2`)
	page.Press(inRow("#runs", first, ".view"))
	page.AwaitText("#details pre", `"mailbox full"`)
	page.Do(chromedp.KeyEvent(kb.Escape))

	r.mended.Store(true)
	page.Press(inRow("#runs", first, ".retry"))
	r.awaitRun(first, "succeeded")
	page.Press("#retry-runs")
	r.awaitRun(second, "succeeded")
	page.AwaitText("#calm", "No alarm")
}

func TestAStrangersTextStaysTextAndShowsItsHiddenCharacters(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title=1"><b>&amp;#`
	r := newRig(t, dbtest.SQLite(t))
	event := poison("1", markup+"\u202e\n", markup+"\x1b[2J")
	event.Headers = map[string]string{"note": markup + "\u200b"}
	r.publish(event, poison("long", strings.Repeat("k", 1000), strings.Repeat("e", 2000)))
	r.start()
	page := r.browse()
	page.AwaitText(inRow("#parked", "1", "a"), markup+"U+202EU+000A")
	page.AwaitText(inRow("#parked", "1", ".error"), markup)
	page.Press(inRow("#parked", "1", "a"))
	page.AwaitText(inRow("#history-outbox", "1", ".state"), "sent")
	page.Press(inRow("#parked", "1", ".view"))
	page.AwaitText("#details pre", markup+"U+001B[2J")
	page.AwaitText("#details dd", markup+"U+200B")
	page.Screenshot("details")
	assert.Zero(t, browsertest.Eval[int](page, `document.querySelectorAll("main img, main b, dialog img, dialog b").length`))

	page.AwaitText(inRow("#parked", "long", "a"), "k…")
	for _, width := range []int64{1280, 1010, 360} {
		page.Emulate(width, 800, "light")
		assert.True(t, browsertest.Eval[bool](page, `document.documentElement.scrollWidth <= innerWidth`), "the page fits %d pixels", width)
	}
}

func TestRefreshingKeepsFocusAndSelectionAndPausesWhenHidden(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t))
	r.publish(fine("1", "a"), fine("2", "b"))
	page := r.browse()
	page.Type(inRow("#pending", "2", ".skip"), "")
	browsertest.Eval[bool](page, `window.focused = document.activeElement; getSelection().selectAllChildren(focused.closest("tr").querySelector("time")); true`)
	r.change("/api/outbox/skip", `{"ids": ["1"]}`)
	r.publish(fine("3", "c"))
	page.Await(`/^([3-9]|\d\d+) s/.test(document.querySelector("#pending tbody tr:nth-child(2)[data-id*='\"3\"'] time")?.innerText)`)
	assert.True(t, browsertest.Eval[bool](page, `focused === document.activeElement`))
	assert.Regexp(t, `^\d+ s ago$`, browsertest.Eval[string](page, `getSelection().toString().trim()`))

	// A headless tab is never hidden, so the page is told that it is.
	setHidden := `Object.defineProperty(document, "hidden", {value: %t, configurable: true}); document.dispatchEvent(new Event("visibilitychange"))`
	browsertest.Eval[bool](page, fmt.Sprintf(setHidden, true))
	page.AwaitText("#freshness", "Stale since")
	assert.Equal(t, "Paused · lending · Millrace", browsertest.Eval[string](page, "document.title"))
	browsertest.Eval[bool](page, fmt.Sprintf(setHidden, false))
	page.AwaitText("#freshness", "Live")
}

func TestTheConsoleSaysWhenItCannotSee(t *testing.T) {
	t.Parallel()
	database := ownPostgres(t)
	server, url := newRig(t, database.URL(), withToken).mount()
	page := browsertest.Open(t, strings.Replace(url, "://", "://operator:"+token+"@", 1)+"/")
	page.AwaitText("#calm", "No alarm")

	require.NoError(t, database.Stop())
	page.AwaitText("#outage", "The database is down")
	page.AwaitText("#blocked", "not up to date")
	assert.NotContains(t, page.Text("#banners"), "No alarm")
	page.Screenshot("outage")
	require.NoError(t, database.Restart())
	page.AwaitText("#calm", "No alarm")

	server.Close()
	page.AwaitText("#outage", "The service does not answer")
}

func TestTheChartShowsADrainWithoutRetention(t *testing.T) {
	t.Parallel()
	r := newRig(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Forwarder.Retention = 0 })
	r.publish(fine("1", "a"), fine("2", "b"), oversized("big", "c"))
	page := r.browse()
	page.AwaitText("#outbox-alarm", "no forwarder runs")
	page.AwaitText("#drain", "not draining")
	r.start()
	page.Await(`/^Now 1, and at most 3 /.test(document.querySelector("#backlog-chart svg").ariaLabel) &&
		Number(document.querySelector("#rate").innerText) > 0 && /^\d+ s$/.test(document.querySelector("#drain").innerText)`)

	assert.Equal(t, []float64{30, 20, 50, 56}, browsertest.Eval[[]float64](page, `import("./trend.js").then(({ withSample, drainSeconds }) => {
		const first = withSample([], { pending: 900, sent_per_second: 0 }, 100);
		const unretained = withSample(first, { pending: 600, sent_per_second: 0 }, 110).at(-1);
		const withArrivals = withSample(first, { pending: 840, sent_per_second: 50 }, 104).at(-1);
		return [unretained.rate, drainSeconds(unretained), withArrivals.rate, drainSeconds(withArrivals)];
	})`))
}
