// Package risk holds each application against the lending limits.
package risk

import (
	"context"
	"embed"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "risk"

//go:embed migrations/*.sql
var migrations embed.FS

type service struct {
	bus   *cqrs.EventBus
	rules Rules
}

// Register creates the service's tables, and adds its handler to app.
func Register(ctx context.Context, app *wiring.App, rules Rules) error {
	if err := schema.Migrate(ctx, app.Client, Name, migrations); err != nil {
		return err
	}
	return app.Subscribe(Name, cqrs.NewGroupEventHandler(service{app.Bus, rules}.onSubmitted))
}

// onSubmitted's row, its event and the inbox's record commit together. The primary key still
// stops a repeat that comes after the inbox has forgotten the first.
func (s service) onSubmitted(ctx context.Context, application *events.ApplicationSubmitted) error {
	tx, _ := millrace.TxFrom(ctx)
	verdict := s.rules.assess(*application, events.Now(application.ApplicationID))
	stored, err := schema.Changed(tx.ExecContext(ctx, `
		INSERT INTO assessments (application_id, acceptable, monthly_payment, rate, max_loan_to_value, max_payment_to_income)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		verdict.ApplicationID, verdict.Acceptable, verdict.MonthlyPayment.String(),
		verdict.Rate.String(), s.rules.MaxLoanToValue.String(), s.rules.MaxPaymentToIncome.String()))
	if err != nil || !stored {
		return err
	}
	return s.bus.Publish(ctx, verdict)
}
