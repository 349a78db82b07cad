package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
)

// guard decides who may use the console and its API.
type guard config.Admin

// consoleIsOff holds on loopback too, where a proxy or a sidecar makes strangers look local.
const consoleIsOff = "the console and its API are off: set admin.token, or run `millrace console -c FILE` on your own machine"

func (g guard) protect(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch {
		case g.Token == "":
			http.Error(w, consoleIsOff, http.StatusForbidden)
		case !g.knowsHost(r.Host):
			http.Error(w, "this host name is not in admin.hosts", http.StatusForbidden)
		case !g.hasToken(r):
			header.Set("WWW-Authenticate", `Basic realm="Millrace", charset="UTF-8"`)
			http.Error(w, "give admin.token as a bearer token, or as the password of any user", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knowsHost stops a foreign page whose name was rebound to our address. An IP address cannot be rebound.
func (g guard) knowsHost(hostPort string) bool {
	host := hostOf(hostPort)
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return host != "" && slices.ContainsFunc(append([]string{"localhost", hostOf(g.Listen)}, g.Hosts...),
		func(known string) bool { return strings.EqualFold(known, host) })
}

func (g guard) hasToken(r *http.Request) bool {
	_, given, isBasic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	have, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(g.Token)) // hides the length too
	return subtle.ConstantTimeCompare(have[:], want[:]) == 1
}

// SignInURL is the address of a console with its token, in the form that a browser signs in with.
func SignInURL(hostPort, path, token string) string {
	return (&url.URL{Scheme: "http", User: url.UserPassword("millrace", token), Host: hostPort, Path: path}).String()
}

func hostOf(hostPort string) string { return (&url.URL{Host: hostPort}).Hostname() }
