package requests_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/rig"
)

const formType = "application/x-www-form-urlencoded"

func anyone(*http.Request) string { return "" }

// behind runs outer, as middleware does, and then next.
func behind(outer http.HandlerFunc, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		outer(w, req)
		next.ServeHTTP(w, req)
	})
}

// till is a guarded handler that answers with its count of calls, and the form's amount.
func till(r *rig.Rig, caller func(*http.Request) string) http.Handler {
	var calls atomic.Int64
	return r.Repeatable(caller)(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, "call ", calls.Add(1), " charged ", req.FormValue("amount"))
	}))
}

// A payer posts to a real server, whose bodies behave as no recorder's do.
type payer struct {
	t       *testing.T
	url     string
	chunked bool
}

func newPayer(t *testing.T, handler http.Handler) payer {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return payer{t: t, url: server.URL}
}

// pay returns the status, and the body of a success.
func (p payer) pay(key, contentType, body string, headers ...string) string {
	p.t.Helper()
	req, err := http.NewRequest(http.MethodPost, p.url, strings.NewReader(body))
	require.NoError(p.t, err)
	if p.chunked {
		req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(strings.NewReader(body)), -1, []string{"chunked"}
	}
	headers = append(headers, rig.Keyed, key, "Content-Type", contentType)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(req)
	require.NoError(p.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(p.t, err)
	if answer.StatusCode != http.StatusOK {
		return answer.Status[:3]
	}
	return string(text)
}

// inBothFramings runs test with a Content-Length, and then in chunks.
func inBothFramings(t *testing.T, r *rig.Rig, outer http.HandlerFunc, test func(payer)) {
	t.Helper()
	for _, chunked := range []bool{false, true} {
		r.Exec("DELETE FROM millrace_requests")
		p := newPayer(t, behind(outer, till(r, anyone)))
		p.chunked = chunked
		test(p)
	}
}

// upload makes a multipart form, with a new boundary each time.
func upload(t *testing.T, amount, fileName, content string) (contentType, body string) {
	t.Helper()
	var text strings.Builder
	form := multipart.NewWriter(&text)
	require.NoError(t, form.WriteField("amount", amount))
	file, err := form.CreateFormFile("invoice", fileName)
	require.NoError(t, err)
	fmt.Fprint(file, content)
	require.NoError(t, form.Close())
	return form.FormDataContentType(), text.String()
}

func TestAFormThatOuterMiddlewareParsedStillTellsRequestsApart(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		parse := func(_ http.ResponseWriter, req *http.Request) { req.FormValue("csrf") }
		parseToDiskAndClose := func(_ http.ResponseWriter, req *http.Request) { _, _ = req.ParseMultipartForm(0), req.Body.Close() }
		for _, outer := range []http.HandlerFunc{parse, parseToDiskAndClose} {
			inBothFramings(t, r, outer, func(p payer) {
				send := func(amount, fileName, content string) string {
					contentType, body := upload(t, amount, fileName, content)
					return p.pay("upload", contentType, body)
				}
				for range 2 {
					require.Equal(t, "call 1 charged 100", p.pay("form", formType, "amount=100"))
					require.Equal(t, "422", p.pay("form", formType, "amount=999"))
					require.Equal(t, "422", p.pay("form", "", ""))
					require.Equal(t, "call 2 charged 100", send("100", "a.pdf", "one"))
					require.Equal(t, "422", send("999", "a.pdf", "one"))
					require.Equal(t, "422", send("100", "b.pdf", "one"))
					require.Equal(t, "422", send("100", "a.pdf", "two"))
				}
			})
		}
	})
}

func TestARepeatWhoseBodyOuterMiddlewareUsedUpIsRefusedAndLogged(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		refused := func(p payer) {
			require.Equal(t, "call 1 charged ", p.pay("k", "application/json", "[100]"))
			require.Equal(t, "500", p.pay("k", "application/json", "[999]"))
			require.Equal(t, "call 2 charged ", p.pay("untyped", "", "100"))
			require.Equal(t, "500", p.pay("untyped", "", "999"))
		}
		inBothFramings(t, r, func(_ http.ResponseWriter, req *http.Request) { _, _ = io.Copy(io.Discard, req.Body) }, refused)
		r.AwaitLog("put r.Body back")

		r.Exec("DELETE FROM millrace_requests")
		refused(newPayer(t, behind(func(_ http.ResponseWriter, req *http.Request) { _, _ = io.CopyN(io.Discard, req.Body, 4) }, till(r, anyone))))
	})
}

func TestABodyThatIsPutBackDecompressedOrEmptyCanBeRepeated(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		compress := func(text string) string {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			fmt.Fprint(w, text)
			require.NoError(t, w.Close())
			return packed.String()
		}
		inBothFramings(t, r, func(_ http.ResponseWriter, req *http.Request) {
			body, err := io.ReadAll(req.Body)
			assert.NoError(t, err)
			req.Body = io.NopCloser(bytes.NewReader(body))
			if req.Header.Get("Content-Encoding") == "gzip" {
				req.Body, err = gzip.NewReader(req.Body)
				assert.NoError(t, err)
			}
		}, func(p payer) {
			for range 2 {
				require.Equal(t, "call 1 charged 100", p.pay("plain", formType, "amount=100"))
				require.Equal(t, "call 2 charged 100", p.pay("packed", formType, compress("amount=100"), "Content-Encoding", "gzip"))
				require.Equal(t, "422", p.pay("packed", formType, compress("amount=999"), "Content-Encoding", "gzip"))
				require.Equal(t, "call 3 charged ", payer{t: t, url: p.url}.pay("empty", "", "")) // in chunks it would look used up
			}
		})
		require.NotContains(t, r.Logs.String(), "put r.Body back")
	})
}

func TestAPrefixThatOuterMiddlewareStripsStillTellsAddressesApart(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		mux, handler := http.NewServeMux(), till(r, anyone)
		mux.Handle("/eur/", http.StripPrefix("/eur", handler))
		mux.Handle("/usd/", http.StripPrefix("/usd", handler))
		eur := newPayer(t, mux)
		usd := payer{t: t, url: eur.url + "/usd/pay"}
		eur.url += "/eur/pay"
		for range 2 {
			require.Equal(t, "call 1 charged 100", eur.pay("k", formType, "amount=100"))
			require.Equal(t, "422", usd.pay("k", formType, "amount=100"))
		}
	})
}

func TestTheCallerFunctionAndTheHandlerCanBothReadTheForm(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		p := newPayer(t, till(r, func(req *http.Request) string { return req.FormValue("user") }))
		for range 2 {
			require.Equal(t, "call 1 charged 100", p.pay("k", formType, "user=ann&amount=100"))
			require.Equal(t, "call 2 charged 200", p.pay("k", formType, "user=bob&amount=200"))
		}
	})
}

func TestAGuardedHandlersUploadsAreRemovedFromDisk(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		contentType, body := upload(t, "100", "a.pdf", "one")
		path := newPayer(t, r.Repeatable(anyone)(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			assert.NoError(t, req.ParseMultipartForm(0))
			if file, _, err := req.FormFile("invoice"); assert.NoError(t, err) {
				defer file.Close()
				fmt.Fprint(w, file.(*os.File).Name())
			}
		}))).pay("k", contentType, body)
		require.Contains(t, path, "multipart-")
		require.NoFileExists(t, path)
	})
}

func TestHeadersAreAsWithoutIdempotentAndARepeatGetsItsOwnOuterOnes(t *testing.T) {
	outer := func(w http.ResponseWriter, req *http.Request) {
		visit := req.Header.Get("Visit")
		w.Header()["Set-Cookie"] = []string{"session=" + visit, "tracker=" + visit}
		w.Header().Set("X-Request-Id", visit)
		w.Header().Set("Cache-Control", "public")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Via", "gateway")
		if visit == "second-visit" {
			w.Header().Set("Vary", "Origin")
			w.Header().Set("Content-Type", "text/html")
		}
	}
	handlers := map[string]func(http.Header){
		"nothing": func(http.Header) {},
		"add":     func(h http.Header) { h.Add("Set-Cookie", "cart=1"); h.Add("Via", "shop"); h.Add("Vary", "Accept") },
		"set":     func(h http.Header) { h.Set("Set-Cookie", "cart=1"); h.Set("Cache-Control", "no-store") },
		"delete":  func(h http.Header) { h.Del("X-Frame-Options"); h["Via"] = nil; h["Date"] = nil },
		"filter":  func(h http.Header) { h["Set-Cookie"] = []string{h["Set-Cookie"][1], "cart=1"} },
		"read":    func(h http.Header) { h.Set("X-Saw", h.Get("Cache-Control")) },
	}
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		for name, change := range handlers {
			handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				change(w.Header())
				w.Header().Set("Content-Type", "text/plain")
				w.WriteHeader(http.StatusCreated)
			})
			for _, visit := range []string{"first-visit", "second-visit"} {
				want := rig.Post(behind(outer, handler), "", "Visit", visit).Header()
				if visit == "second-visit" {
					want.Set("Idempotent-Replayed", "true")
				}
				got := rig.Post(behind(outer, r.Repeatable(anyone)(handler)), "", "Visit", visit, rig.Keyed, name).Header()
				require.Equal(t, want, got, "%s, on the %s", name, visit)
			}
		}
		records := strings.Join(r.Column("SELECT answer FROM millrace_requests"), "\n")
		require.Contains(t, records, "cart=1")
		require.NotContains(t, records, "-visit")
	})
}

func TestQuotesAroundAKeyAreSyntax(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		handler, long := rig.Desk(r), strings.Repeat("k", 255)
		// Each line is one key. All have one body, so two that were confused would share a call.
		for i, spellings := range [][]string{
			{`"abc"`, `abc`},
			{`def`, `"def"`},
			{`"a\"b\\c"`, `a"b\c`},
			{`"\"abc\""`},
			{`"abc`, `"\"abc"`},
			{`"a\bc"`, `"\"a\\bc\""`},
			{`"`, `"\""`},
			{long, `"` + long + `"`},
		} {
			for _, spelling := range append(spellings, spellings...) {
				require.Equal(t, fmt.Sprint("call ", i+1), rig.Post(handler, "loan", rig.Keyed, spelling).Body.String(), spelling)
				require.Equal(t, http.StatusUnprocessableEntity, rig.Post(handler, "another", rig.Keyed, spelling).Code, spelling)
			}
		}
		require.Equal(t, http.StatusBadRequest, rig.Post(handler, "loan", rig.Keyed, `""`).Code)
		require.Zero(t, r.Count("millrace_requests WHERE answer IS NULL"))
		require.Equal(t, r.Count("effects"), r.Count("millrace_requests"), "one row a key")
		require.Contains(t, r.Column("SELECT headers FROM millrace_outbox ORDER BY seq")[0], `"abc"`, "the correlation id has no quotes")

		r.Exec("UPDATE millrace_requests SET expires_at = '2001-01-01T00:00:00.000Z'")
		require.Equal(t, http.StatusCreated, rig.Post(handler, "another", rig.Keyed, "abc").Code, "both spellings expire")
	})
}

func TestTwoSpellingsOfAKeyThatRaceHaveOneEffect(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		handler := rig.Desk(r)
		var callers sync.WaitGroup
		for key := range 10 {
			for _, spelling := range []string{`"%d"`, `%d`, `"%d"`} {
				callers.Go(func() {
					assert.Equal(t, http.StatusCreated, rig.Post(handler, "loan", rig.Keyed, fmt.Sprintf(spelling, key)).Code)
				})
			}
		}
		callers.Wait()
		require.Equal(t, 10, r.Count("effects"))
	})
}
