package admin

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/millrace/millrace/internal/wait"
)

//go:embed console
var assets embed.FS

func pages() fs.FS {
	files, _ := fs.Sub(assets, "console") // fails only on a bad name
	return files
}

// Handler serves health, metrics and the console, for mounting in another server.
func (m *Monitor) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.Collector(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	console := m.api()
	m.Alone().route(console)
	console.Handle("GET /", http.FileServerFS(pages()))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", m.ready)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("/", guard(m.Config.Admin).protect(console))
	return mux
}

// route adds the calls of the timeline's page.
func (s *Services) route(mux *http.ServeMux) {
	mux.Handle("GET /api/services", answer(func(ctx context.Context, _ *http.Request) ([]ServiceStatus, error) { return s.Status(ctx), nil }))
	mux.Handle("GET /api/timeline", searching(s.Timeline))
}

// ready does not ask Kafka: riding out its outages is what the outbox is for.
func (m *Monitor) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), lookTimeout)
	defer cancel()
	if err := m.Store.CheckSchema(ctx); err != nil {
		http.Error(w, "the database is unreachable, or its schema is not this build's", http.StatusServiceUnavailable)
		return
	}
	if err := m.Store.CheckPrimary(ctx); err != nil {
		http.Error(w, "the database cannot commit: `millrace doctor` says why", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Serve serves on admin.listen until ctx ends.
func (m *Monitor) Serve(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", m.Config.Admin.Listen)
	if err != nil {
		return fmt.Errorf("millrace: admin.listen: %w", err)
	}
	address := "http://" + listener.Addr().String()
	if m.Config.Admin.Token == "" {
		m.telemetry.Log.Info("serving health and metrics; "+consoleIsOff, "url", address)
	} else {
		m.telemetry.Log.Info("serving health, metrics and the console", "url", address)
	}
	return m.ServeOn(ctx, listener)
}

// ServeOn serves until ctx ends, and closes listener.
func (m *Monitor) ServeOn(ctx context.Context, listener net.Listener) error {
	return serveOn(ctx, listener, m.Handler())
}

func serveOn(ctx context.Context, listener net.Listener, handler http.Handler) (err error) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err = <-served:
	case <-ctx.Done():
		grace, cancel := wait.Outlive(ctx, time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			_ = server.Close() // a client that lingers must not hold up the stop
		}
		err = <-served
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return fmt.Errorf("millrace: admin.listen: %w", err)
}
