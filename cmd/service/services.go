package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/handlers/calculator"
	"github.com/millrace/millrace/internal/handlers/risk"
)

// service is one part of the system. It shares only the process and the HTTP server.
type service struct {
	name     string
	keys     []config.Key // its business settings in the --config file
	register func(context.Context, *millrace.Client, *http.ServeMux, *slog.Logger) error

	configPath string // its Millrace YAML
	config     millrace.Config
}

// allServices is the one list of services.
func allServices() []*service {
	return []*service{
		{name: calculator.Name, register: calculator.Register},
		riskService(),
	}
}

func riskService() *service {
	rules := risk.DefaultRules()
	return &service{
		name: risk.Name,
		keys: []config.Key{
			percentKey("risk.rate_percent", &rules.Rate),
			percentKey("risk.max_loan_to_value_percent", &rules.MaxLoanToValue),
			percentKey("risk.max_payment_to_income_percent", &rules.MaxPaymentToIncome),
		},
		register: func(ctx context.Context, client *millrace.Client, _ *http.ServeMux, _ *slog.Logger) error {
			return risk.Register(ctx, client, rules)
		},
	}
}

// open returns the service's client, ready to Run.
func (s *service) open(ctx context.Context, mux *http.ServeMux, log *slog.Logger) (*millrace.Client, error) {
	client, err := millrace.Open(ctx, s.config, millrace.WithLogger(log))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	if err = client.Migrate(ctx); err == nil {
		err = s.register(ctx, client, mux, log.With("service", s.name))
	}
	if err != nil {
		_ = client.Close() // err says more
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return client, nil
}
