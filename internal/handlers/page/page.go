// Package page serves the mortgage system's web page from embedded files: plain HTML, CSS and
// ES modules, with no build step.
package page

import (
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"path"

	"github.com/millrace/millrace/internal/handlers/calculator"
	"github.com/millrace/millrace/internal/handlers/risk"
)

//go:embed assets
var assets embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Register serves the page at "/", its files under "/assets/" and its service worker.
// The page warns of an application that breaks the rules.
func Register(mux *http.ServeMux, rules risk.Rules) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		serve(w, r, "index.html")
	})
	// A service worker controls only the paths at or below its own.
	mux.HandleFunc("GET /service-worker.js", func(w http.ResponseWriter, r *http.Request) {
		serve(w, r, "service-worker.js")
	})
	mux.HandleFunc("GET /assets/limits.js", func(w http.ResponseWriter, _ *http.Request) { serveLimits(w, rules) })
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		serve(w, r, r.PathValue("name"))
	})
}

// serveLimits makes a module of the calculator's and the lender's limits, so that the page has them offline too.
func serveLimits(w http.ResponseWriter, rules risk.Rules) {
	limits, _ := json.Marshal(struct {
		calculator.Limits
		Lending risk.Rules `json:"lending"`
	}{calculator.FieldLimits(), rules}) // strings and numbers always encode
	setHeaders(w)
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	fmt.Fprintf(w, "export default %s;\n", limits)
}

func serve(w http.ResponseWriter, r *http.Request, name string) {
	setHeaders(w)
	http.ServeFileFS(w, r, assets, path.Join("assets", name))
}

func setHeaders(w http.ResponseWriter) {
	w.Header().Set("X-Millrace-Page", "1") // by which the service worker tells our files from a proxy's
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")
}
