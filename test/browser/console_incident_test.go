package browser_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
	"github.com/millrace/millrace/test/browser/browsertest"
)

func awaitRows(page *browsertest.Page, table string, n int) {
	page.Await(fmt.Sprintf(`document.querySelectorAll(%q).length === %d`, table+" tbody tr", n))
}

func confirm(page *browsertest.Page, control, question string) {
	page.Press(control)
	page.AwaitText("#confirm", question)
	page.Press("#confirm .danger")
}

func TestSkipGivesUpOnlyTheRowThatWasShownThoughOthersShareItsID(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Oversized("deed", "loan-1"))
	r.Publish(adminrig.Fine("deed", "loan-1"))
	r.Start()
	page := browse(r)
	confirm(page, inRow("#blocked", "deed", ".skip"), "DeedScanned")
	page.AwaitText("#notice", "Skipped 1 event.")
	r.AwaitEffects("deed")
}

func TestListsPageFilterAndActOnGroupsAndALinkKeepsTheView(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	var events []millrace.Event
	for n := range 25 {
		events = append(events, adminrig.Poison(fmt.Sprint("e", n), fmt.Sprint("loan-", n), fmt.Sprint("no rate for product ", n)))
	}
	r.Publish(append(events, adminrig.Poison("odd", "loan-odd", "<b>closed</b> account"))...)
	r.Start()
	r.AwaitCount(26, rig.ParkedHead)
	_, url := mount(r)
	page := browsertest.Open(t, url+"/")

	page.Press("#parked .next")
	page.AwaitText("#parked nav", "Page 2")
	page.Press("#parked .next")
	awaitRows(page, "#parked .rows", 6)
	page.Do(chromedp.Reload())
	page.AwaitText("#parked nav", "Page 3")
	page.Press("#parked .previous")
	awaitRows(page, "#parked .rows", 10)
	assert.NotContains(t, browsertest.Eval[string](page, `[...document.links].join()`), adminrig.Token)

	page.Type("#parked [name=error]", "closed"+kb.Enter)
	awaitRows(page, "#parked .rows", 1)
	page.Do(chromedp.Reload())
	page.AwaitText("#parked .same-error", "<b>closed</b> account")
	assert.Equal(t, "closed", browsertest.Eval[string](page, `document.querySelector("#parked [name=error]").value`))
	page.Press("#parked .clear")
	awaitRows(page, "#parked .groups", 2)
	page.Press("#parked .groups tr:last-child .members")
	awaitRows(page, "#parked .rows", 1)
	page.Press("#parked .clear")

	page.Press("#parked .groups .skip")
	page.AwaitText("#confirm", "Skip 25 events?")
	r.Publish(adminrig.Poison("late", "loan-late", "no rate for product 99"))
	r.AwaitCount(27, rig.ParkedHead)
	page.Press("#confirm .danger")
	page.AwaitText("#notice", "Not done")
	page.AwaitText("#parked .groups .skip", "26")
	confirm(page, "#parked .groups .skip", "Skip 26 events?")
	r.AwaitCount(1, rig.ParkedHead)

	r.Mended.Store(true)
	awaitRows(page, "#parked .groups", 1)
	confirm(page, "#parked .groups .retry", "Retry 1 event?")
	r.AwaitEffects("odd")
}

func TestARowStaysUnderThePointerAndAWaitingRunStartsOnlyIfConfirmed(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	job := r.MailJob()
	failed := rig.Enqueue(r.Rig, job, "mailbox full")
	r.Start()
	page := browse(r)
	page.AwaitText("#runs .groups", "mailbox full")
	x, y := page.PointAt(inRow("#runs", failed, ".retry"))

	later := rig.Enqueue(r.Rig, job, "", millrace.StartAfter(30*24*time.Hour))
	r.Publish(adminrig.Poison("p", "loan-1", "no rate"))
	page.AwaitText("#runs .rows", "keeps still")
	page.AwaitText("#inbox-alarm", "1 parked event")
	page.AwaitText("#parked .rows", "no rate")
	r.Mended.Store(true)
	page.Do(chromedp.MouseClickXY(x, y))
	page.AwaitText("#confirm", failed)
	page.Do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	r.AwaitRun(failed, "succeeded")
	page.AwaitText(inRow("#runs", failed, ".state"), "succeeded")

	page.PointAt("h1")
	page.Press(inRow("#runs", later, ".start"))
	page.AwaitText("#confirm", "Start this run now?")
	r.AwaitRun(later, "waiting")
	page.Press("#confirm .danger")
	r.AwaitRun(later, "succeeded")
}

func TestTheConsoleIsGreenOnlyWhenNothingIsStuck(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Forwarder.AlarmAge = time.Hour })
	r.Start()
	page := browse(r)
	isGreen := `!document.querySelector("#calm").hidden`
	page.Await(isGreen)

	r.Exec("INSERT INTO millrace_schedules (name, spec, next_at) VALUES ('sync-rates', '@daily', " + rig.PastTimestamp + ")")
	page.AwaitText("#schedules-warning", "Schedule sync-rates is")
	assert.False(t, browsertest.Eval[bool](page, isGreen), "a schedule is late")
	r.Exec("DELETE FROM millrace_schedules")
	page.Await(isGreen)

	r.Publish(adminrig.Oversized("young", "loan-1"))
	page.AwaitText("#outbox-alarm", "1 aggregate")
	assert.False(t, browsertest.Eval[bool](page, isGreen), "an event is blocked")

	r.Kafka.Stop()
	r.Publish(adminrig.Fine("next", "loan-2"))
	page.AwaitText("#broker-alarm", "Kafka is unreachable")
	page.Screenshot("unreachable")
	require.NoError(t, r.Kafka.Resume())
}

func TestARetryThatStartsNothingSaysWhy(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	job := r.MailJob()
	r.Start()
	r.AwaitRun(rig.Enqueue(r.Rig, job, "mailbox full", millrace.UniqueKey("offer")), "failed")
	rig.Enqueue(r.Rig, job, "", millrace.UniqueKey("offer"), millrace.StartAfter(time.Hour))
	page := browse(r)
	confirm(page, "#retry-runs", "For 1 failed run")
	page.AwaitText("#notice.warn", "unique key")
}

func TestAKeyThatIsNotUTF8HasItsHistoryAndALongPayloadADownload(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	long := adminrig.Fine("long", "loan-1")
	long.Payload = []byte(strings.Repeat("x", 30_000) + "the end")
	r.Publish(long)
	_, _, err := rig.LogRig{Rig: r.Rig, Brokers: r.Kafka.Addrs()}.Producer("").SendMessage(&sarama.ProducerMessage{
		Topic: rig.Loans, Key: sarama.StringEncoder("caf\xe9"), Value: sarama.StringEncoder("no rate"),
		Headers: []sarama.RecordHeader{{Key: []byte("ce_type"), Value: []byte("Poison")}},
	})
	require.NoError(t, err)
	r.Start()
	page := browse(r)
	page.AwaitText("#parked a.key", `caf\xe9`)
	page.Press("#parked a.key")
	page.AwaitText("#found-parked .state", "blocked")

	page.Press(inRow("#blocked", "long", ".view"))
	page.AwaitText("#details a[download]", "Download all of it")
	assert.Equal(t, string(long.Payload), browsertest.Eval[string](page, `fetch(document.querySelector("#details a[download]").href).then(r => r.text())`))
}

func TestAConsumerIsPausedResumedAndOnceDownRemoved(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	stop := r.Start()
	page := browse(r)
	page.AwaitText("#consumers .badge", "up")
	confirm(page, "#consumers .pause", "Pause this consumer?")
	page.AwaitText("#consumers-paused", "Consumer ledger of topic loans is paused")
	page.AwaitText("#consumers .badge", "paused")
	r.Publish(adminrig.Fine("1", "a"), adminrig.Fine("2", "b"))
	page.AwaitText("#consumers td.lag", "2")
	assert.Zero(t, r.Count("effects"))
	confirm(page, "#consumers .resume", "Resume this consumer?")
	r.AwaitCount(2, "effects")

	stop()
	page.AwaitText("#consumers-alarm", "no process is running")
	page.Screenshot("down")
	confirm(page, "#consumers .remove", "Remove this consumer?")
	page.AwaitText("#consumers", "This service has no consumer")
	page.AwaitText("#calm", "No alarm")
}

func TestAConsumerThatIsBehindHasABanner(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.Postgres(t))
	require.NoError(t, r.Handle("mailer", rig.Loans, func(context.Context, *millrace.Tx, millrace.Event) error {
		<-t.Context().Done()
		return nil
	}))
	r.Publish(adminrig.Fine("1", "a"), adminrig.Fine("2", "a"))
	r.Start()
	page := browse(r)
	page.AwaitText("#consumers-alarm", "Consumer mailer of topic loans is behind, and an event has waited")
	page.AwaitText(inRow("#consumers", "mailer", ".state"), "behind")
}
