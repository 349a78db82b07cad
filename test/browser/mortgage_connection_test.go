package browser_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

func TestAnIdlePageCatchesUpWithTheServerAndClaimsNothingMeanwhile(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.apply("Paid Applicant")
	v.requirePaidOnce(1)
	v.setFaults(`{"broker_stopped":true}`)
	v.Await(`document.querySelector("[name=broker_stopped]").checked`)
	v.apply("Stuck Applicant")
	v.AwaitText(".moving .badge", "Waiting for the broker")

	v.wire.cut.Store(true) // the browser itself stays online, and tells the page nothing
	for range 2 {
		v.AwaitText("#connection", "Offline")
		v.AwaitText(".paid_out .badge", "Paid out")
		v.AwaitText(".moving .badge", "Last seen in progress")
		v.AwaitText("#ledger", "Not known now")
		v.Await(`document.querySelectorAll("#faults input:disabled:indeterminate").length === 4`)
		v.Screenshot("unreachable")
		v.Do(chromedp.Reload())
	}

	v.setFaults(`{"broker_stopped":false}`)
	v.wire.cut.Store(false)
	v.AwaitText("#connection", "Online")
	v.requirePaidOnce(2)
	v.Await(`!document.querySelector(".stale, #faults :is(:checked, :disabled, :indeterminate)")`)
}

func TestACardClaimsNoProgressThatItCannotReadAndStopsAskingForALostApplication(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.setFaults(`{"broker_stopped":true}`)
	v.apply("Stuck Applicant")
	v.AwaitText(".moving .badge", "Waiting for the broker")

	var reads, polls atomic.Int32
	onRead := func(mishap http.HandlerFunc) {
		v.wire.answerAll(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/api/applications/") {
				reads.Add(1)
				mishap(w, r)
				return
			}
			if r.URL.Path == "/api/system" {
				polls.Add(1)
			}
			v.wire.proxy.ServeHTTP(w, r)
		})
	}
	onRead(answerWith(http.StatusInternalServerError))
	v.AwaitText(".moving .badge", "Last seen in progress")

	onRead(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/api/applications/00000000-0000-0000-0000-000000000000"
		v.wire.proxy.ServeHTTP(w, r)
	})
	v.AwaitText(".unknown .badge", "Unknown to the server")
	readsAfterTwoPolls := func() int32 {
		want := polls.Load() + 2
		require.Eventually(t, func() bool { return polls.Load() >= want }, 90*time.Second, 20*time.Millisecond)
		return reads.Load()
	}
	settled := readsAfterTwoPolls()
	require.Equal(t, settled, readsAfterTwoPolls())
}

func TestACardSaysWhichServicesItWaitsFor(t *testing.T) {
	t.Parallel()
	for running, badge := range map[string]string{
		"calculator": "Waiting for identity and risk",
		"calculator,identity,risk,approval,account,documents": "Waiting for the bank",
	} {
		v := visit(t, "--only", running)
		v.apply("Test Applicant")
		v.AwaitText(".moving .badge", badge)
		v.AwaitText("#ledger-total", "0 payments")
	}
}

func TestASwitchShowsWhatTheServerDidEvenIfItsAnswerIsLost(t *testing.T) {
	t.Parallel()
	v := visit(t)
	onSwitch := func(mishap http.HandlerFunc) {
		v.wire.answerAll(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut {
				mishap(w, r)
			} else {
				v.wire.proxy.ServeHTTP(w, r)
			}
		})
		v.Type("[name=bank_flaky]", " ")
	}
	onSwitch(answerWith(http.StatusBadGateway))
	v.AwaitText("#faults-problem", "Not confirmed: the server answered 502.")
	require.Zero(t, v.count("#faults :checked"))
	v.Await(`(now => Date.now = () => now() + 60e3)(Date.now)`)
	v.Await(`document.querySelector("#faults-problem:empty")`)

	onSwitch(answerWith(http.StatusBadGateway))
	v.AwaitText("#faults-problem", "Not confirmed")
	onSwitch(v.wire.loseReply)
	v.Await(`document.querySelector("[name=bank_flaky]:checked") && document.querySelector("#faults-problem:empty")`)
	require.Contains(t, string(v.read("/api/system")), `"bank_flaky":true`)
}

func TestAProxysNoticeIsNotKeptAndAServerThatHangsIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.wire.answerAll(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Back soon") })
	v.AwaitText("#connection", "Server error")
	v.Await(`(fetch("/assets/main.js").then(r => r.text()).then(text => window.main = text), window.main === "Back soon")`)
	v.Do(chromedp.Reload())
	v.AwaitText("body", "Back soon")

	var filesAskedFor atomic.Int32
	v.wire.answerAll(func(_ http.ResponseWriter, r *http.Request) {
		// The browser fetches the tab's icon by itself, and holds nothing up for it.
		if strings.HasPrefix(r.URL.Path, "/assets/") && r.URL.Path != "/assets/icon.svg" {
			filesAskedFor.Add(1)
		}
		<-r.Context().Done()
	})
	v.Do(chromedp.Reload())
	v.AwaitText("#monthly-payment", "16\u00a0104.65")
	require.Zero(t, filesAskedFor.Load())
	v.Await(`!document.querySelector("#apply button").disabled`)
	require.Equal(t, 4, v.count("#faults :indeterminate"), "no switch is known before the first answer")
}

func TestManyCardsTakeTurnsAndLeaveTheBrowserItsConnections(t *testing.T) {
	t.Parallel()
	v := visit(t, "--only", "calculator")
	// Each read is held for a moment, as on a slow link, so that those asked for together overlap.
	var reading atomic.Int32
	var crowded atomic.Bool
	v.wire.answerAll(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/applications/") {
			if reading.Add(1) > 3 {
				crowded.Store(true)
			}
			time.Sleep(200 * time.Millisecond)
			reading.Add(-1)
		}
		v.wire.proxy.ServeHTTP(w, r)
	})
	v.Await(`(indexedDB.open("millrace-mortgages").onsuccess = ({target: {result: db}}) => {
		const tx = db.transaction("commands", "readwrite");
		const body = '{"amount":"3000000","years":30,"applicant":"Test Applicant"}';
		for (let i = 0; i < 21; i++) tx.objectStore("commands").add({correlationID: "c" + i, body, state: "accepted", applicationID: crypto.randomUUID()});
		tx.oncomplete = () => new BroadcastChannel("millrace-outbox").postMessage(null);
	})`)
	v.awaitCards("unknown", 21)
	require.False(t, crowded.Load(), "over three cards were read at once")
	v.AwaitText("#connection", "Online")
}
