package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
)

// service is one part of the system, with a database of its own.
type service struct {
	name         string
	simulatedFor []string     // if it stands in for an outside system, the services whose process runs it
	keys         []config.Key // its business settings in the --config file
	register     func(context.Context, *millrace.Client, host) error

	configPath string // its Millrace YAML
	config     millrace.Config
	client     *millrace.Client
}

// simulated reports whether s uses its client only to reach its database.
func (s *service) simulated() bool { return len(s.simulatedFor) > 0 }

// open sets s.client, ready to Run.
func (s *service) open(ctx context.Context, h host) (err error) {
	if s.client, err = millrace.Open(ctx, s.config, millrace.WithLogger(h.log)); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	if !s.simulated() {
		err = s.client.Migrate(ctx)
	}
	if err == nil {
		h.log = h.log.With("service", s.name)
		err = s.register(ctx, s.client, h)
	}
	if err != nil {
		_ = s.client.Close() // err says more
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

// find returns nil if no service has the name.
func find(services []*service, name string) *service {
	if i := slices.IndexFunc(services, func(s *service) bool { return s.name == name }); i >= 0 {
		return services[i]
	}
	return nil
}
