package browser_test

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
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/test/browser/browsertest"
)

// mount serves the console under a prefix, and nothing outside it.
func mount(r *adminrig.Service) (server *httptest.Server, url string) {
	mux := http.NewServeMux()
	mux.Handle("/ops/millrace/", http.StripPrefix("/ops/millrace", r.Handler))
	server = httptest.NewServer(mux)
	r.T.Cleanup(server.Close)
	return server, admin.SignInURL(server.Listener.Addr().String(), "/ops/millrace", adminrig.Token)
}

// browse opens the console, which must log no error.
func browse(r *adminrig.Service) *browsertest.Page {
	_, url := mount(r)
	page := browsertest.Open(r.T, url)
	r.T.Cleanup(func() { assert.Empty(r.T, page.Errors()) })
	return page
}

func inRow(table, id, control string) string {
	return fmt.Sprintf(`%s tr[data-id*='"%s"'] %s`, table, id, control)
}

func TestTheConsoleMendsTheOutbox(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.Postgres(t))
	// It has a topic of its own, because one success wakes every aggregate of a topic that was missing.
	apart := adminrig.Homeless("lost-2", "loan-3")
	apart.Topic = "archive"
	r.Publish(adminrig.Oversized("big", "loan-1"), adminrig.Fine("next", "loan-1"), adminrig.Homeless("lost-1", "loan-2"), apart)
	r.Start()
	page := browse(r)
	page.AwaitText("#outbox-alarm", "Sending is stuck for 3 aggregates")
	page.AwaitText(inRow("#blocked", "big", ".error"), "large")
	page.AwaitText(inRow("#pending", "next", ".state"), "pending")
	page.Await(`document.title === "Alarm · lending · Millrace"`)

	page.Press(inRow("#blocked", "big", ".skip"))
	page.AwaitText("#confirm", "It will never be sent")
	page.Screenshot("skip")
	page.Press("#confirm .danger")
	r.AwaitEffects("next")

	for _, decline := range []string{kb.Escape, kb.Enter} {
		page.Press(inRow("#blocked", "lost-1", ".skip"))
		page.AwaitText("#confirm", "lost-1")
		page.Do(chromedp.KeyEvent(decline))
		page.Await(`!document.querySelector("[aria-busy]")`)
		require.Equal(t, "blocked", adminrig.Read[admin.OutboxEvent](t, r, "/api/outbox/show?id=lost-1").State)
	}

	require.NoError(t, r.Kafka.CreateTopic(apart.Topic, 1, nil))
	r.CreateAudit()
	page.Press(inRow("#blocked", "lost-1", ".retry"))
	r.AwaitStuck(1, 0)
	page.Press("#retry-outbox")
	page.AwaitText("#calm", "No alarm")
	page.AwaitText("#drain", "drained")
	assert.Len(t, kafkatest.Records(t, r.Kafka.Addrs(), adminrig.Audit), 1)
	assert.Len(t, kafkatest.Records(t, r.Kafka.Addrs(), apart.Topic), 1)

	page.Type("#search input", "loan-1"+kb.Enter)
	page.AwaitText(inRow("#found-outbox", "big", ".state"), "skipped")
	page.AwaitText(inRow("#found-outbox", "next", ".state"), "sent")
	page.AwaitText(inRow("#found-outbox", "big", ".error"), "Earlier error")
	page.Screenshot("calm")
}

func TestTheConsoleMendsTheInbox(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Poison("a1", "a", "no rate"), adminrig.Fine("a2", "a"), adminrig.Poison("b1", "b", "no rate"), adminrig.Fine("b2", "b"), adminrig.Poison("c1", "c", "no rate"))
	r.Start()
	page := browse(r)
	page.AwaitText("#inbox-alarm", "5 parked events: 3 blocked, and 2 queued behind")
	page.AwaitText("#parked-count", "5")
	page.Press(inRow("#parked", "a1", "a"))
	page.AwaitText(inRow("#found-parked", "a2", ".state"), "queued")

	page.Press(inRow("#parked", "a1", ".skip"))
	page.AwaitText("#confirm", "This consumer will never apply it")
	page.Press("#confirm .danger")
	r.AwaitEffects("a2")
	page.AwaitText(inRow("#found-parked", "a1", ".state"), "skipped")

	r.Mended.Store(true)
	page.Press(inRow("#parked", "b1", ".retry"))
	r.AwaitEffects("a2", "b1", "b2")
	page.Press("#retry-inbox")
	r.AwaitEffects("a2", "b1", "b2", "c1")
	page.AwaitText("#calm", "No alarm")
}

func TestTheConsoleRetriesAndCancelsRuns(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	job := r.MailJob()
	first, second, later := rig.Enqueue(r.Rig, job, "mailbox full"), rig.Enqueue(r.Rig, job, "no such user"), rig.Enqueue(r.Rig, job, "", millrace.StartAfter(time.Hour))
	require.NoError(t, r.Schedule("sync-rates", "@every 24h", func(context.Context) error { return nil }))
	r.Start()
	page := browse(r)
	page.AwaitText("#runs-warning", "2 runs failed")
	page.AwaitText(inRow("#schedules", "sync-rates", ".when"), "@every 24h")

	confirm(page, inRow("#runs", later, ".cancel"), "It will not start")
	r.AwaitRun(later, "cancelled")
	page.Press("#runs .members")
	awaitRows(page, "#runs .rows", 1)
	page.Press("#runs .clear")
	awaitRows(page, "#runs .rows", 3)
	page.Type("#runs select", "f")
	page.Await(`document.querySelectorAll("#runs .rows tbody tr").length === 2`)
	page.Press(inRow("#runs", first, ".view"))
	page.AwaitText("#details pre", `"mailbox full"`)
	page.Do(chromedp.KeyEvent(kb.Escape))

	r.Mended.Store(true)
	confirm(page, inRow("#runs", first, ".retry"), "It starts again")
	r.AwaitRun(first, "succeeded")
	page.Press("#runs .clear")
	confirm(page, "#retry-runs", "For 1 failed run")
	r.AwaitRun(second, "succeeded")
	page.AwaitText("#calm", "No alarm")
}

func TestAStrangersTextStaysTextAndShowsItsHiddenCharacters(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title=1"><b>&amp;#`
	r := adminrig.New(t, dbtest.SQLite(t))
	event := adminrig.Poison("1", markup+"\u202e\n", markup+"\x1b[2J")
	event.Headers = map[string]string{"note": markup + "\u200b"}
	r.Publish(event, adminrig.Poison("long", strings.Repeat("k", 1000), strings.Repeat("e", 2000)))
	r.Start()
	page := browse(r)
	page.AwaitText(inRow("#parked", "1", "a"), markup+"U+202EU+000A")
	page.AwaitText(inRow("#parked", "1", ".error"), markup)
	page.Press(inRow("#parked", "1", "a"))
	page.AwaitText(inRow("#found-outbox", "1", ".state"), "sent")
	page.Press(inRow("#parked", "1", ".view"))
	page.AwaitText("#details pre", markup+"U+001B[2J")
	page.AwaitText("#details dd", markup+"U+200B")
	page.Screenshot("details")
	assert.Zero(t, browsertest.Eval[int](page, `document.querySelectorAll("main img, main b, dialog img, dialog b").length`))

	page.AwaitText(inRow("#parked", "long", "a"), "k…")
	page.Await(`/eeee|<img/.test(document.querySelector("#consumers td.error")?.textContent)`)
	for _, width := range []int64{1280, 1170, 360} {
		page.Emulate(width, 800, "light")
		assert.True(t, browsertest.Eval[bool](page, `document.documentElement.scrollWidth <= innerWidth`), "the page fits %d pixels", width)
	}
}

func TestRefreshingKeepsFocusAndSelectionAndPausesWhenHidden(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Fine("1", "a"), adminrig.Fine("2", "b"))
	page := browse(r)
	page.Type(inRow("#pending", "2", ".skip"), "")
	browsertest.Eval[bool](page, `window.focused = document.activeElement; getSelection().selectAllChildren(focused.closest("tr").querySelector("time")); true`)
	r.Change("/api/outbox/skip", `{"ids": ["1"]}`)
	r.Publish(adminrig.Fine("3", "c"))
	page.Await(`/^([3-9]|\d\d+) s/.test(document.querySelector("#pending tbody tr:nth-child(2)[data-id*='\"3\"'] time")?.innerText)`)
	assert.True(t, browsertest.Eval[bool](page, `focused === document.activeElement`))
	assert.Regexp(t, `^\d+ s ago$`, browsertest.Eval[string](page, `getSelection().toString().trim()`))

	// A headless tab is never hidden, so the page is told that it is.
	setHidden := `Object.defineProperty(document, "hidden", {value: %t, configurable: true}); document.dispatchEvent(new Event("visibilitychange"))`
	browsertest.Eval[bool](page, fmt.Sprintf(setHidden, true))
	page.AwaitText("#freshness", "Stale since")
	assert.Equal(t, "Asleep · lending · Millrace", browsertest.Eval[string](page, "document.title"))
	browsertest.Eval[bool](page, fmt.Sprintf(setHidden, false))
	page.AwaitText("#freshness", "Live")
}

func TestTheConsoleSaysWhenItCannotSee(t *testing.T) {
	t.Parallel()
	database := adminrig.OwnPostgres(t)
	server, url := mount(adminrig.New(t, database.URL()))
	page := browsertest.Open(t, url+"/")
	page.AwaitText("#calm", "No alarm")

	require.NoError(t, database.Stop())
	page.AwaitText("#outage", "The database is down")
	page.AwaitText("#blocked", "Unknown")
	assert.NotContains(t, page.Text("#banners"), "No alarm")
	page.Do(chromedp.Reload())
	for _, list := range []string{"#schedules", "#consumers", "#runs"} {
		page.AwaitText(list, "Unknown")
	}
	page.Screenshot("outage")
	require.NoError(t, database.Restart())
	page.AwaitText("#calm", "No alarm")

	server.Close()
	page.AwaitText("#outage", "The service does not answer")
}

func TestTheChartShowsADrainAndAnUnknownRateWithoutRetention(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Forwarder.Retention = 0 })
	r.Publish(adminrig.Fine("1", "a"), adminrig.Fine("2", "b"), adminrig.Oversized("big", "c"))
	page := browse(r)
	page.AwaitText("#outbox-alarm", "no forwarder runs")
	page.AwaitText("#drain", "not draining")
	r.Start()
	page.Await(`/^Now 1, and at most 3 /.test(document.querySelector("#backlog-chart svg").ariaLabel) &&
		document.querySelector("#rate").innerText === "unknown" && /^\d+ s$/.test(document.querySelector("#drain").innerText)`)

	assert.Equal(t, []float64{0, 20, 50, 56}, browsertest.Eval[[]float64](page, `import("./trend.js").then(({ withSample, drainSeconds }) => {
		const first = withSample([], { pending: 900, sent_per_second: 0 }, 100);
		const skipped = withSample(first, { pending: 600, sent_per_second: 0 }, 110).at(-1);
		const withArrivals = withSample(first, { pending: 840, sent_per_second: 50 }, 104).at(-1);
		return [skipped.rate, drainSeconds(skipped), withArrivals.rate, drainSeconds(withArrivals)];
	})`))
}
