package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
)

const (
	requestTimeout = 15 * time.Second
	shutdownGrace  = 10 * time.Second
)

// serve runs the system until ctx ends or a part of it fails.
func serve(ctx context.Context, f flags, stdout io.Writer, log *slog.Logger) error {
	services := allServices()
	if f.config == "" {
		kafka, err := startEmbedded(f.data, services)
		if err != nil {
			return err
		}
		defer kafka.Close()
	} else if err := readSettings(f.config, services); err != nil {
		return err
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	defer listener.Close()

	mux := http.NewServeMux()
	var clients []*millrace.Client
	for _, s := range services {
		client, err := s.open(ctx, mux, log)
		if err != nil {
			return err
		}
		defer client.Close()
		clients = append(clients, client)
	}
	printWelcome(stdout, "http://"+listener.Addr().String(), services[0].configPath)

	group, ctx := errgroup.WithContext(ctx)
	for _, client := range clients {
		group.Go(func() error { return client.Run(ctx) })
	}
	group.Go(func() error { return serveHTTP(ctx, listener, mux, log) })
	return group.Wait()
}

// serveHTTP lets requests finish after ctx ends. What they commit waits in the outbox for
// a peer, or for the next start.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		// Without this, any page that the user visits could post to a loopback address.
		Handler:        http.NewCrossOriginProtection().Handler(withDeadline(handler)),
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

// withDeadline keeps requests from piling up behind a database that does not answer.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
