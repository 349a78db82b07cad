package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/handlers/account"
	"github.com/millrace/millrace/internal/handlers/approval"
	"github.com/millrace/millrace/internal/handlers/calculator"
	"github.com/millrace/millrace/internal/handlers/documents"
	"github.com/millrace/millrace/internal/handlers/identity"
	"github.com/millrace/millrace/internal/handlers/page"
	"github.com/millrace/millrace/internal/handlers/payout"
	"github.com/millrace/millrace/internal/handlers/risk"
	"github.com/millrace/millrace/internal/handlers/simulated/bank"
	"github.com/millrace/millrace/internal/handlers/simulated/registry"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// host is all that the services of one process share.
type host struct {
	public     *http.ServeMux // at --listen
	outside    *http.ServeMux // the simulated systems' API, on a loopback port of its own
	outsideURL string
	log        *slog.Logger
}

// allServices is the one list of services, and of the simulated systems that run beside them.
// A new service also needs its contracts in events, a file in config/services and a section in config/service.yaml.
func allServices() []*service {
	rules, paying := risk.DefaultRules(), payout.DefaultSettings()
	return []*service{
		{name: calculator.Name, register: func(ctx context.Context, app *wiring.App, h host) error {
			page.Register(h.public, rules)
			return calculator.Register(ctx, app, h.public, h.log)
		}},
		{name: identity.Name, register: func(_ context.Context, app *wiring.App, h host) error {
			return identity.Register(app, h.outsideURL)
		}},
		{name: risk.Name, register: func(ctx context.Context, app *wiring.App, _ host) error {
			return risk.Register(ctx, app, rules)
		}, keys: []config.Key{
			percentKey("risk.rate_percent", &rules.Rate),
			percentKey("risk.min_rate_percent", &rules.MinRate),
			percentKey("risk.max_loan_to_value_percent", &rules.MaxLoanToValue),
			percentKey("risk.max_payment_to_income_percent", &rules.MaxPaymentToIncome),
		}},
		{name: approval.Name, register: func(ctx context.Context, app *wiring.App, _ host) error {
			return approval.Register(ctx, app)
		}},
		{name: account.Name, register: func(ctx context.Context, app *wiring.App, _ host) error {
			return account.Register(ctx, app)
		}},
		{name: documents.Name, register: func(ctx context.Context, app *wiring.App, h host) error {
			return documents.Register(ctx, app, h.public, h.log)
		}},
		{name: payout.Name, register: func(ctx context.Context, app *wiring.App, h host) error {
			return payout.Register(ctx, app, h.outsideURL, paying, h.log)
		}, keys: []config.Key{
			config.Duration("payout.reconcile_every", &paying.ReconcileEvery, time.Second),
		}},

		{name: registry.Name, simulatedFor: []string{identity.Name}, register: func(ctx context.Context, app *wiring.App, h host) error {
			return registry.Register(ctx, app.Client, h.outside, h.log)
		}},
		// The calculator's page shows the bank's ledger and turns its fault switch.
		{name: bank.Name, simulatedFor: []string{payout.Name, calculator.Name}, register: func(ctx context.Context, app *wiring.App, h host) error {
			return bank.Register(ctx, app.Client, h.outside, h.public, h.log)
		}},
	}
}

func serviceNames() (names []string) {
	for _, s := range allServices() {
		if !s.simulated() {
			names = append(names, s.name)
		}
	}
	return names
}

func checkNames(only []string) error {
	known := serviceNames()
	for _, name := range only {
		if !slices.Contains(known, name) {
			return fmt.Errorf("--only: %q is none of %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// choose returns the named services with their simulated systems. No names is all.
func choose(all []*service, only []string) []*service {
	return slices.DeleteFunc(slices.Clone(all), func(s *service) bool {
		return len(only) > 0 && !slices.ContainsFunc(only, func(name string) bool {
			return name == s.name || slices.Contains(s.simulatedFor, name)
		})
	})
}
