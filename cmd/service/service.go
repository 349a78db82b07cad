package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// service is one part of the system, with a database of its own.
type service struct {
	name         string
	simulatedFor []string     // if it stands in for an outside system, the services whose process runs it
	keys         []config.Key // its business settings in the --config file
	register     func(context.Context, *wiring.App, host) error

	configPath string // its Millrace YAML
	config     millrace.Config
	client     *millrace.Client
	app        *wiring.App
	metrics    *prometheus.Registry // has the router's
}

// simulated reports whether s uses its client only to reach its database.
func (s *service) simulated() bool { return len(s.simulatedFor) > 0 }

// open sets s.client, and s.app ready to Run.
func (s *service) open(ctx context.Context, h host) (err error) {
	if s.client, err = millrace.Open(ctx, s.config, millrace.WithLogger(h.log)); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	h.log = h.log.With("service", s.name)
	if err = s.setUp(ctx, h); err != nil {
		_ = s.client.Close() // err says more
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

func (s *service) setUp(ctx context.Context, h host) (err error) {
	if !s.simulated() {
		if err := s.client.Migrate(ctx); err != nil {
			return err
		}
	}
	s.metrics = prometheus.NewRegistry()
	if s.app, err = wiring.New(s.client, s.metrics, h.log); err != nil {
		return err
	}
	return s.register(ctx, s.app, h)
}

// find returns nil if no service has the name.
func find(services []*service, name string) *service {
	if i := slices.IndexFunc(services, func(s *service) bool { return s.name == name }); i >= 0 {
		return services[i]
	}
	return nil
}
