package admin_test

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

const (
	// remote is only ever written into requests that are served in memory.
	remote = "192.0.2.1:50000"
)

func withHost(cfg *millrace.Config) { cfg.Admin.Hosts = []string{"ops.example"} }

// visit is how a request differs from a local one, and the status that it must get.
type visit struct {
	host, from, header, value string
	status                    int
}

func checkVisits(r *adminrig.Service, visits map[string]visit) {
	for name, v := range visits {
		for _, path := range []string{"/", "/main.js", "/api/status", "/api/outbox/retry"} {
			request := adminrig.Local(http.MethodGet, path, "")
			if path == "/api/outbox/retry" {
				request = adminrig.Local(http.MethodPost, path, `{"all": true}`)
			}
			request.Host, request.RemoteAddr = cmp.Or(v.host, request.Host), cmp.Or(v.from, request.RemoteAddr)
			request.Header.Del("Authorization")
			if v.header != "" {
				request.Header.Set(v.header, v.value)
			}
			assert.Equal(r.T, v.status, r.Serve(request).Code, "%s: %s", name, path)
		}
	}
}

func TestWithoutATokenOnlyHealthAndMetricsAreServed(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	tokenless, err := millrace.Open(t.Context(), r.Config)
	require.NoError(t, err)
	defer tokenless.Close()
	r.Handler = tokenless.AdminHandler()
	checkVisits(r, map[string]visit{
		"loopback, as from a silent proxy": {status: 403},
		"another machine":                  {from: remote, status: 403},
		"an empty token":                   {header: "Authorization", value: "Bearer ", status: 403},
	})
	assert.Contains(t, r.Get("/").Body.String(), "set admin.token, or run `millrace console")
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		assert.Equal(t, http.StatusOK, r.Get(path).Code, path)
	}
}

func TestATokenIsNeededEverywhereOnceItIsSet(t *testing.T) {
	t.Parallel()
	const auth = "Authorization"
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	r := adminrig.New(t, dbtest.SQLite(t), withHost)
	checkVisits(r, map[string]visit{
		"none, on loopback": {status: 401},
		"bearer":            {from: remote, header: auth, value: "Bearer " + adminrig.Token, status: 200},
		"password":          {from: remote, header: auth, value: basic("anyone:" + adminrig.Token), status: 200},
		"a listed host":     {host: "OPS.example:443", from: remote, header: auth, value: "Bearer " + adminrig.Token, status: 200},
		"a foreign host":    {host: "foreign.example", header: auth, value: "Bearer " + adminrig.Token, status: 403},
		"part of it":        {header: auth, value: "Bearer " + adminrig.Token[:10], status: 401},
		"an empty one":      {header: auth, value: "Bearer ", status: 401},
		"as the user":       {header: auth, value: basic(adminrig.Token + ":"), status: 401},
	})
	unsigned := adminrig.Local(http.MethodGet, "/", "")
	unsigned.Header.Del(auth)
	assert.Contains(t, r.Serve(unsigned).Header().Get("WWW-Authenticate"), "Basic")
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		probe := adminrig.Local(http.MethodGet, path, "")
		probe.Header.Del(auth)
		probe.Host, probe.RemoteAddr = "pod.example", remote
		assert.Equal(t, http.StatusOK, r.Serve(probe).Code, path)
	}
}

func TestAnotherOriginCannotWrite(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	r.Publish(adminrig.Fine("1", "a"))
	skip := func(header, value string) int {
		request := adminrig.Local(http.MethodPost, "/api/outbox/skip", `{"ids": ["1"]}`)
		request.SetBasicAuth("", adminrig.Token) // a browser adds it to any page's request
		request.Header.Set(header, value)
		return r.Serve(request).Code
	}
	assert.Equal(t, http.StatusForbidden, skip("Sec-Fetch-Site", "cross-site"))
	assert.Equal(t, http.StatusForbidden, skip("Sec-Fetch-Site", "same-site"))
	assert.Equal(t, http.StatusForbidden, skip("Origin", "http://localhost:8080"))
	assert.Equal(t, http.StatusForbidden, skip("Origin", "null"))
	assert.Equal(t, http.StatusOK, skip("Origin", "http://localhost:9464"), "the event was still there to skip")
}

func TestAdminListenServesTheConsoleUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t), func(cfg *millrace.Config) { cfg.Admin.Listen = "127.0.0.1:0" })
	r.Start()
	var url string
	r.Eventually(func(t *assert.CollectT) {
		found := regexp.MustCompile(`the console".* url=http://(127\.0\.0\.1:\d+)\n`).FindStringSubmatch(r.Logs.String())
		require.NotNil(t, found)
		url = admin.SignInURL(found[1], "/", adminrig.Token)
	})
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
	assert.Equal(t, "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'", response.Header.Get("Content-Security-Policy"))
	assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
}

// routes reads the patterns from the package's source, so that it finds those of any mux.
func routes(t *testing.T) (all []string) {
	t.Helper()
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, found := range regexp.MustCompile(`"([A-Z]+ /[^"]*)"`).FindAllSubmatch(source, -1) {
			all = append(all, string(found[1]))
		}
	}
	return all
}

func TestEveryRouteButHealthAndMetricsIsGuarded(t *testing.T) {
	t.Parallel()
	r := adminrig.New(t, dbtest.SQLite(t))
	guarded := slices.DeleteFunc(routes(t), func(route string) bool {
		return slices.Contains([]string{"GET /healthz", "GET /readyz", "GET /metrics"}, route)
	})
	require.Contains(t, guarded, "GET /api/outbox/payload")
	for _, route := range guarded {
		method, path, _ := strings.Cut(route, " ")
		requireGuarded(r, method, path)
	}
}

func requireGuarded(r *adminrig.Service, method, path string) {
	r.T.Helper()
	serve := func(change func(*http.Request)) *httptest.ResponseRecorder {
		request := adminrig.Local(method, path, "{}")
		change(request)
		return r.Serve(request)
	}
	allowed := serve(func(*http.Request) {})
	assert.NotContains(r.T, []int{http.StatusUnauthorized, http.StatusForbidden}, allowed.Code, path)
	assert.Contains(r.T, allowed.Header().Get("Content-Security-Policy"), "default-src 'self'", path)
	assert.Equal(r.T, http.StatusUnauthorized, serve(func(r *http.Request) { r.Header.Del("Authorization") }).Code, path)
	assert.Equal(r.T, http.StatusForbidden, serve(func(r *http.Request) { r.Host = "foreign.example" }).Code, path)
	if method != http.MethodGet {
		assert.Equal(r.T, http.StatusForbidden, serve(func(r *http.Request) { r.Header.Set("Origin", "http://foreign.example") }).Code, path)
	}
}
