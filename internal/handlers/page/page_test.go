package page_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/page"
	"github.com/millrace/millrace/internal/handlers/risk"
)

func TestOnlyThePageAndItsFilesAreServed(t *testing.T) {
	mux := http.NewServeMux()
	page.Register(mux, risk.DefaultRules())
	for path, want := range map[string]int{
		"/": 200, "/service-worker.js": 200, "/assets/main.js": 200, "/assets/limits.js": 200,
		"/other": 404, "/assets/": 404, "/assets/other.js": 404,
	} {
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		require.Equal(t, want, answer.Code, path)
		if want == http.StatusOK {
			assert.Contains(t, answer.Header().Get("Content-Security-Policy"), "default-src 'none'", path)
		}
	}
}
