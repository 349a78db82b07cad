package browser_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/browser/browsertest"
)

func TestAnApplicationMadeOfflineSurvivesAReloadAndTwoTabsAndIsPaidOnce(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.setOffline(true)
	v.apply("Offline Applicant")
	v.AwaitText(".waiting", "the server cannot be reached")

	v.Do(chromedp.Reload())
	v.AwaitText(".waiting", "Offline Applicant")
	v.AwaitText("#connection", "Offline")
	v.Screenshot("offline")
	v.openSecondTab()
	v.Await(`window.second?.document.querySelector(".waiting")`)

	// The second tab tries while a request is in flight, and must wait its turn.
	inFlight, release := context.WithCancel(t.Context())
	v.wire.plan(func(w http.ResponseWriter, r *http.Request) {
		<-inFlight.Done()
		v.wire.proxy.ServeHTTP(w, r)
	})
	v.setOffline(false)
	require.Eventually(t, func() bool { return len(v.wire.posted()) > 0 }, 90*time.Second, 20*time.Millisecond)
	v.Await(`(second.document.querySelector(".retry")?.click(), navigator.locks.query().then(q => window.queued = q.pending.length), window.queued)`)
	release()
	v.requirePaidOnce(1)
	v.Await(`second.document.querySelectorAll(".paid_out").length === 1`)
	require.Len(t, v.wire.posted(), 1)
}

func TestTheBrowserOutboxKeepsItsOrderAndItsIDsThroughLostRepliesAndRefusals(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.setOffline(true)
	v.apply("First Applicant")
	v.apply("Second Applicant")
	v.apply("Third Applicant")
	v.AwaitText("#outbox", "3 waiting")

	// The page sends nothing that its own server would refuse, so the second application is spoiled on the way.
	spoil := func(w http.ResponseWriter, r *http.Request) {
		body := strings.Replace(v.wire.posted()[5].body, `"years":30`, `"years":99`, 1)
		r.Body = io.NopCloser(strings.NewReader(body))
		v.wire.proxy.ServeHTTP(w, r)
	}
	v.wire.plan(v.wire.loseReply, answerWith(http.StatusServiceUnavailable), answerWith(http.StatusForbidden), answerWith(http.StatusBadRequest),
		v.wire.proxy.ServeHTTP, spoil)
	v.setOffline(false)
	v.Await(`(document.querySelector(".retry")?.click(), !document.querySelector(".waiting"))`)
	v.requirePaidOnce(2)
	posts := v.wire.posted()
	require.Len(t, posts, 7)
	require.Equal(t, slices.Repeat(posts[:1], 5), posts[:5])
	require.NotEmpty(t, posts[0].clientID)
	for i, name := range []string{"First", "Second", "Third"} {
		require.Contains(t, posts[4+i].body, name)
		require.Equal(t, posts[0].clientID, posts[4+i].clientID)
	}

	v.Do(chromedp.Reload())
	v.AwaitText(".refused", "years must be a whole number from 1 to 50")
	v.Screenshot("refused")
	v.Press(".refused .edit")
	require.Equal(t, "Second Applicant", v.value("#applicant"))
	v.Press(".refused .remove")
	v.awaitCards("refused", 0)
}

func TestAnApplicationThatTheServerMayHaveForgottenWaitsForConsent(t *testing.T) {
	t.Parallel()
	v := visit(t)
	const aDayPasses = `(now => Date.now = () => now() + 24 * 3600e3)(Date.now)`
	v.setOffline(true)
	v.apply("Late Applicant")
	v.AwaitText(".waiting", "cannot be reached")
	v.Await(aDayPasses) // which does not count, since nothing has left the browser

	v.wire.plan(func(w http.ResponseWriter, r *http.Request) {
		v.wire.cut.Store(true)
		v.wire.loseReply(w, r)
	})
	v.setOffline(false)
	require.Eventually(t, func() bool { return len(v.wire.posted()) > 0 }, 90*time.Second, 20*time.Millisecond)
	v.Await(aDayPasses)
	v.AwaitText(".held", "a second application")
	v.Press(".held .resend")
	v.AwaitText(".waiting .badge", "May have arrived")
	require.NotContains(t, v.Text(".waiting"), "cannot make a second loan")
	v.setOffline(false)
	v.requirePaidOnce(1)
	require.Len(t, v.wire.posted(), 2)
}

func TestAnApplicationCanBeRemovedOnlyUntilItIsFirstSent(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.setOffline(true)
	v.apply("Mistyped Applicant")
	v.apply("Second Applicant")
	v.AwaitText(".waiting:first-child", "an earlier application goes first")
	v.Press(".waiting:last-child .remove")
	v.awaitCards("waiting", 1)

	// Remove is pressed while the page is finding out that the server is back.
	probing, probed := context.WithCancel(t.Context())
	removing, removed := context.WithCancel(t.Context())
	defer removed()
	v.wire.answerAll(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/quote" {
			probed()
			<-removing.Done()
		}
		v.wire.route(r)(w, r)
	})
	v.setOffline(false)
	require.Eventually(t, func() bool { return probing.Err() != nil }, 90*time.Second, 20*time.Millisecond)
	v.Press(".waiting .remove")
	v.awaitCards("waiting", 0)
	removed()

	v.wire.plan(func(w http.ResponseWriter, r *http.Request) {
		v.wire.cut.Store(true)
		v.wire.loseReply(w, r)
	})
	v.apply("Third Applicant")
	v.AwaitText(".waiting .badge", "May have arrived")
	require.Zero(t, v.count(".remove"))
	v.setOffline(false)
	v.requirePaidOnce(1)
	for _, post := range v.wire.posted() {
		require.Contains(t, post.body, "Third")
	}
}

func TestOnlyRejectedApplicationsLeaveTheList(t *testing.T) {
	t.Parallel()
	kept := browsertest.Eval[map[string]int](openModules(t), `import("/assets/store.js").then(async ({Store}) => {
		const store = new Store();
		let made = 0;
		const add = () => store.add(JSON.stringify({applicant: "Applicant " + made++}));
		for (const [status, count] of [[undefined, 2], ["submitted", 4], ["paid_out", 18], ["rejected", 4]]) {
			for (let i = 0; i < count; i++) {
				await add();
				await store.update((await store.list()).at(-1), {state: "accepted", progress: status && {status}});
			}
		}
		await add();
		const kept = {};
		for (const {state, progress} of await store.list()) kept[progress?.status ?? state] = (kept[progress?.status ?? state] ?? 0) + 1;
		return kept;
	})`)
	require.Equal(t, map[string]int{"accepted": 2, "submitted": 4, "rejected": 2, "paid_out": 18, "waiting": 1}, kept)
}

func TestApplicationsThatTheFirstReleaseLeftInTheBrowserGoOn(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.Await(`(indexedDB.open("millrace-mortgages", 1).onsuccess ??= ({target: {result: db}}) => window.db ??= db, window.db)`)
	require.True(t, browsertest.Eval[bool](v.Page, `new Promise((resolve) => {
		const tx = db.transaction("commands", "readwrite");
		const body = '{"amount":"3000000","years":30,"applicant":"Early Applicant","property_value":"4500000","monthly_income":"90000"}';
		tx.objectStore("commands").add({correlationID: "a1", body, state: "accepted", attempts: 1, applicationID: "00000000-0000-0000-0000-000000000000"});
		tx.objectStore("commands").add({correlationID: "b2", body, state: "waiting", attempts: 3, reason: "the server cannot be reached"});
		tx.oncomplete = () => resolve(true);
	})`))
	v.Do(chromedp.Reload())
	v.requirePaidOnce(1)
	v.AwaitText(".paid_out", "16\u00a0104.65 a month at 5%")
	v.AwaitText(".unknown .badge", "Unknown to the server")
}
