package browser_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/browser/browsertest"
)

// wire is the network between the browser and the real program. Cutting it reaches every tab
// and the service worker, which the browser's own emulation does not.
type wire struct {
	proxy *httputil.ReverseProxy
	cut   atomic.Bool
	// impostor, if set, answers every request in the program's place.
	impostor atomic.Pointer[http.HandlerFunc]

	mu      sync.Mutex
	mishaps []http.HandlerFunc // what befalls the next applications, one each
	posts   []wirePost
}

type wirePost struct{ correlationID, clientID, body string }

func (n *wire) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if n.cut.Load() {
		panic(http.ErrAbortHandler)
	}
	if impostor := n.impostor.Load(); impostor != nil {
		(*impostor)(w, r)
		return
	}
	n.route(r)(w, r)
}

func (n *wire) route(r *http.Request) http.HandlerFunc {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := n.proxy.ServeHTTP
	if r.Method == http.MethodPost {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		n.posts = append(n.posts, wirePost{r.Header.Get("X-Correlation-Id"), r.Header.Get("X-Client-Id"), string(body)})
		if len(n.mishaps) > 0 {
			next, n.mishaps = n.mishaps[0], n.mishaps[1:]
		}
	}
	return next
}

func (n *wire) plan(mishaps ...http.HandlerFunc) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.mishaps = mishaps
}

func (n *wire) posted() []wirePost {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.posts)
}

// loseReply breaks off after the headers: Chromium itself repeats a request that got no byte back.
func (n *wire) loseReply(w http.ResponseWriter, r *http.Request) {
	answer := httptest.NewRecorder()
	n.proxy.ServeHTTP(answer, r)
	w.Header().Set("Content-Length", fmt.Sprint(answer.Body.Len()))
	w.WriteHeader(answer.Code)
}

func (n *wire) answerAll(impostor http.HandlerFunc) { n.impostor.Store(&impostor) }

func answerWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

// visitor is a browser on the page of a system of its own.
type visitor struct {
	*browsertest.Page
	t      *testing.T
	wire   *wire
	server string
}

func visit(t *testing.T, args ...string) *visitor {
	server := listeningMortgages(t, nil, append(args, "--data", t.TempDir())...)
	target, err := url.Parse(server)
	require.NoError(t, err)
	n := &wire{proxy: httputil.NewSingleHostReverseProxy(target)}
	front := httptest.NewServer(n)
	t.Cleanup(front.Close)
	v := &visitor{Page: browsertest.Open(t, front.URL), t: t, wire: n, server: server}
	v.AwaitText("#connection", "Online")
	v.Await("navigator.serviceWorker.controller")
	return v
}

func (v *visitor) fill(selector, text string) {
	v.Await(fmt.Sprintf("(document.querySelector(%q).value = '', true)", selector))
	v.Type(selector, text)
}

func (v *visitor) apply(name string) {
	v.Await(`!document.querySelector("#apply button").disabled`)
	v.fill("#applicant", name+"\r")
	v.AwaitText(".applicant", name)
}

func (v *visitor) value(selector string) string {
	return browsertest.Eval[string](v.Page, fmt.Sprintf("document.querySelector(%q).value", selector))
}

func (v *visitor) count(selector string) int {
	return browsertest.Eval[int](v.Page, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// setFaults turns switches as another visitor would.
func (v *visitor) setFaults(body string) {
	request, err := http.NewRequest(http.MethodPut, v.server+"/api/faults", strings.NewReader(body))
	require.NoError(v.t, err)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(v.t, err)
	defer answer.Body.Close()
	require.Equal(v.t, http.StatusOK, answer.StatusCode)
}

func (v *visitor) setOffline(offline bool) {
	v.wire.cut.Store(offline)
	v.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, network.OverrideNetworkState, network.OverrideNetworkStateParams{
			Offline: offline, DownloadThroughput: -1, UploadThroughput: -1,
		})
		return err
	}))
}

// openSecondTab names it "second". A browser opens one only for a key press or a click.
func (v *visitor) openSecondTab() {
	v.Await(`(addEventListener("keydown", () => window.second = open("/", "", "popup"), {once: true}), true)`)
	v.Type("#applications", "x")
}

func (v *visitor) awaitCards(stage string, count int) {
	v.Await(fmt.Sprintf(`document.querySelectorAll("#applications .%s").length === %d`, stage, count))
}

func (v *visitor) read(path string) []byte {
	answer, err := http.Get(v.server + path)
	require.NoError(v.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(v.t, err)
	require.Equal(v.t, http.StatusOK, answer.StatusCode, string(body))
	return body
}

// requirePaidOnce requires the bank's ledger, at the bank and on the page, to hold just the count loans that the page shows as paid.
func (v *visitor) requirePaidOnce(count int) {
	v.awaitCards("paid_out", count)
	shown := browsertest.Eval[[]string](v.Page, `[...document.querySelectorAll(".paid_out .contract")].map(a => a.pathname.split("/")[3])`)
	require.Len(v.t, shown, count)
	var ledger struct {
		Payments []struct {
			ApplicationID string `json:"application_id"`
		}
	}
	require.NoError(v.t, json.Unmarshal(v.read("/api/bank/payments"), &ledger))
	var paid []string
	for _, payment := range ledger.Payments {
		paid = append(paid, payment.ApplicationID)
	}
	require.ElementsMatch(v.t, shown, paid)
	for _, id := range paid {
		v.Await(fmt.Sprintf(`[...document.querySelectorAll("#payments tr")].some(row => /%s.*Once$/.test(row.textContent))`, id))
	}
}

func TestThePageQuotesAndFollowsALoanThroughAStoppedBroker(t *testing.T) {
	t.Parallel()
	v := visit(t)
	v.Emulate(1280, 900, "light")
	v.AwaitText("#monthly-payment", "16\u00a0104.65")
	v.fill("#amount", "3,000,000")
	v.fill("#rate", "4,79")
	v.AwaitText("#monthly-payment", "15\u00a0721.83")
	v.Await(`document.querySelector("#chart").children.length === 30`)

	v.apply("Unknown Applicant")
	v.AwaitText(".rejected .failed", "Rejected: ")

	v.Type("[name=lose_acks]", " ")
	v.Type("[name=broker_stopped]", " ")
	v.Await(`(fetch("/api/system").then(r => r.json()).then(s => window.stopped = s.faults.broker_stopped), window.stopped)`)
	v.apply("Test Applicant")
	v.AwaitText("#services tr:first-child .pending", "1")
	v.AwaitText(".moving .badge", "Waiting for the broker")
	v.AwaitText(".moving .ahead", "Not yet")
	assert.Regexp(t, `^\d+ \w+ \d{4}.* \d\d:\d\d · [0-9a-f-]{36}$`, v.Text(".moving .origin"))
	assert.Equal(t, 1, v.count(`.moving a[href="/console/?q=`+strings.Split(v.Text(".moving .origin"), " · ")[1]+`"]`))
	v.Screenshot("stopped")
	v.requirePaidOnce(0)

	v.Type("[name=broker_stopped]", " ")
	v.requirePaidOnce(1)
	v.Await(`!document.querySelector("#services .pending")`)
	v.AwaitText("#ledger-total", "1 payment for 1 loan")
	v.AwaitText("#payments", "Test Applicant")
	v.Await(`(document.activeElement.blur(), true)`)
	v.Screenshot("mortgage")
	v.Emulate(1024, 768, "dark")
	v.Screenshot("mortgage-dark")
	v.Emulate(360, 740, "dark")
	v.Screenshot("mortgage-phone")
	require.Equal(t, 360, browsertest.Eval[int](v.Page, "document.documentElement.scrollWidth"))
	assert.Empty(t, v.Errors())
}
