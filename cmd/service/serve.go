package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/handlers/web"
)

const (
	requestTimeout = 15 * time.Second
	shutdownGrace  = 10 * time.Second
)

// serve runs the system until ctx ends or a part of it fails.
func serve(ctx context.Context, f flags, stdout io.Writer, log *slog.Logger) error {
	all := allServices()
	services := choose(all, f.only)
	var kafka *broker.Broker
	var err error
	if f.config != "" {
		err = readSettings(f.config, all, services)
	} else if kafka, err = startEmbedded(ctx, f, services, log); err != nil {
		err = fmt.Errorf("--data: %w", err)
	}
	if kafka != nil {
		defer kafka.Close()
	}
	if err != nil {
		return err
	}

	var consoleToken string
	if !slices.ContainsFunc(services, func(s *service) bool { return s.config.Admin.Token != "" }) { // a file's own must not be printed
		consoleToken = rand.Text()
		for _, s := range services {
			s.config.Admin.Token = consoleToken
		}
	}

	public, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	defer public.Close()
	outside, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer outside.Close()

	h := host{public: http.NewServeMux(), outside: http.NewServeMux(), outsideURL: "http://" + outside.Addr().String(), log: log}
	for _, s := range services {
		if err := s.open(ctx, h); err != nil {
			return err
		}
		defer s.client.Close()
	}
	if err := registerOverview(ctx, h, services, kafka); err != nil {
		return err
	}
	view, err := registerView(h, f, all, services)
	if err != nil {
		return err
	}
	defer view.Close()
	printWelcome(stdout, public.Addr().String(), services[0], consoleToken)

	group, ctx := errgroup.WithContext(ctx)
	for _, s := range services {
		if !s.simulated() {
			group.Go(func() error { return s.app.Run(ctx) })
		}
	}
	group.Go(func() error { return serveHTTP(ctx, public, h.public, log) })
	group.Go(func() error { return serveHTTP(ctx, outside, h.outside, log) })
	return group.Wait()
}

// serveHTTP lets requests finish after ctx ends. What they commit waits in the outbox for
// a peer, or for the next start.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:        sameOrigin(withDeadline(handler), log),
		ReadTimeout:    requestTimeout,
		WriteTimeout:   2 * requestTimeout,
		IdleTimeout:    time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		log.Warn("dropping requests that did not finish in time")
		_ = server.Close() // its listener is closed already
	}
	return group.Wait()
}

// sameOrigin keeps any other page that the user visits from posting to a loopback address.
func sameOrigin(next http.Handler, log *slog.Logger) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(web.Handler(log, func(http.ResponseWriter, *http.Request) error {
		return &web.RequestError{Status: http.StatusForbidden, Message: "requests from another origin are refused"}
	}))
	return protection.Handler(next)
}

// withDeadline keeps requests from piling up behind a database that does not answer.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
