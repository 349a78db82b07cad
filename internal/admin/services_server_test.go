package admin_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

// viewOfTwo serves the rig's service, lending, beside one named api whose database does not exist.
func viewOfTwo(t *testing.T, access config.Admin) *adminrig.Service {
	t.Helper()
	r := adminrig.New(t, dbtest.SQLite(t))
	lost := config.Config(r.Config)
	lost.Service, lost.Database.URL = "api", "sqlite:"+t.TempDir()+"/missing.db"
	services, err := admin.NewServices([]config.Config{config.Config(r.Config), lost}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, services.Close()) })
	r.Handler = services.Handler(access)
	return r
}

func TestEveryRouteOfAViewOfSeveralServicesIsGuarded(t *testing.T) {
	t.Parallel()
	r := viewOfTwo(t, config.Admin{Token: adminrig.Token})
	for _, route := range append(routes(t), "GET /timeline.html", "GET /overview.js") {
		method, path, _ := strings.Cut(route, " ")
		for _, prefix := range []string{"", "/lending", "/api", "/stranger"} {
			requireGuarded(r, method, prefix+path)
		}
	}
	assert.Equal(t, http.StatusForbidden, viewOfTwo(t, config.Admin{}).Get("/api/services").Code, "without a token it is off")
}

func TestAViewServesEachConsoleUnderItsNameWhetherOrNotItsDatabaseAnswers(t *testing.T) {
	t.Parallel()
	r := viewOfTwo(t, config.Admin{Token: adminrig.Token})
	r.Publish(adminrig.Fine("1", "loan-7"))
	r.Change("/lending/api/outbox/skip", `{"ids": ["1"]}`)
	for path, want := range map[string]int{
		"/": 200, "/api/timeline?q=loan-7": 200, "/api/timeline": 400, "/api/timeline?q=a&limit=x": 400,
		"/lending/": 200, "/api/": 200, "/api/main.js": 200, "/api/api/status": 503, "/stranger/": 404,
	} {
		assert.Equal(t, want, r.Get(path).Code, path)
	}
	assert.Equal(t, "./lending/", r.Get("/lending").Header().Get("Location"))
	assert.Equal(t, "../?q=a+b", r.Get("/lending/timeline.html?q=a%20b").Header().Get("Location"))
}
