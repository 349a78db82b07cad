package main

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
)

const consolePath = "/console"

// registerView mounts the view of all the services, under the token of the first that runs here.
// It reads no service that another token guards, nor one whose secrets this process lacks.
func registerView(h host, f flags, all, chosen []*service) (*admin.Services, error) {
	dir, err := filepath.Abs(f.data)
	if err != nil {
		return nil, err
	}
	access := config.Config(chosen[0].config).Admin
	var readable []config.Config
	unread := map[string]error{}
	for _, s := range all {
		runsHere := slices.Contains(chosen, s)
		switch {
		case s.simulated():
		case runsHere && s.config.Admin.Token == access.Token:
			readable = append(readable, config.Config(s.config))
		case runsHere:
			unread[s.name] = fmt.Errorf("its admin.token is not that of %s: give both the same", chosen[0].name)
		case f.config == "":
			readable = append(readable, s.embeddedConfig(dir))
		default:
			unread[s.name] = errors.New("it runs in another process: give every service's file to `millrace console`")
		}
	}
	view, err := admin.NewServices(readable, h.log)
	if err != nil {
		return nil, err
	}
	for _, name := range serviceNames() {
		if why := unread[name]; why != nil {
			view.AddUnknown(name, why)
		}
	}
	handler := http.StripPrefix(consolePath, view.Handler(access))
	h.public.Handle(consolePath+"/", handler)
	for _, s := range readable { // their own consoles lead to the whole timeline too
		h.public.Handle(consolePath+"/"+s.Service+"/timeline.html", handler)
	}
	return view, nil
}
