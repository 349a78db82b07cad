package admin

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/telemetry"
)

// timelinePage is the root of a view of several services, and a page beside the console of one.
const timelinePage = "timeline.html"

// Handler serves the overview and the timeline at its root, and each service's console under its name.
// access guards all of it: the services' own admin settings are not used.
func (s *Services) Handler(access config.Admin) http.Handler {
	mux := http.NewServeMux()
	s.route(mux)
	mux.HandleFunc("/", s.serveRest)
	return guard(access).protect(mux)
}

// ServeOn serves until ctx ends, and closes listener.
func (s *Services) ServeOn(ctx context.Context, listener net.Listener, access config.Admin) error {
	return serveOn(ctx, listener, s.Handler(access))
}

// serveRest routes by hand, since a service's name need not be a valid pattern.
func (s *Services) serveRest(w http.ResponseWriter, r *http.Request) {
	name, rest, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case name == "":
		http.ServeFileFS(w, r, pages(), timelinePage)
	case !slices.Contains(s.Names(), name):
		http.FileServerFS(pages()).ServeHTTP(w, r)
	case !hasSlash:
		redirect(w, "./"+url.PathEscape(name)+"/")
	case rest == timelinePage: // one service's part of the story would pass for the whole
		redirect(w, "../?"+r.URL.Query().Encode())
	case !strings.HasPrefix(rest, "api/"): // the page needs no database, and says so if that is down
		http.StripPrefix("/"+name, http.FileServerFS(pages())).ServeHTTP(w, r)
	default:
		monitor, err := s.Monitor(r.Context(), name)
		if err != nil {
			reply(w, statusOf(err), problem{telemetry.ErrorText(err)})
			return
		}
		http.StripPrefix("/"+name, monitor.api()).ServeHTTP(w, r)
	}
}

// redirect keeps to relative, which http.Redirect would resolve against a path that has lost its prefix.
func redirect(w http.ResponseWriter, relative string) {
	w.Header().Set("Location", relative)
	w.WriteHeader(http.StatusFound)
}
