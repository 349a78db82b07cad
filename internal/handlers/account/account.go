// Package account opens one account for each approved loan.
package account

import (
	"context"
	"embed"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/google/uuid"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "account"

//go:embed migrations/*.sql
var migrations embed.FS

type service struct{ bus *cqrs.EventBus }

// Register creates the service's tables, and adds its handler to app.
func Register(ctx context.Context, app *wiring.App) error {
	if err := schema.Migrate(ctx, app.Client, Name, migrations); err != nil {
		return err
	}
	return app.Subscribe(Name, cqrs.NewGroupEventHandler(service{app.Bus}.onApproved))
}

// onApproved opens no second account, even for an approval that the inbox takes for a new one.
func (s service) onApproved(ctx context.Context, loan *events.ApplicationApproved) error {
	tx, _ := millrace.TxFrom(ctx)
	id := uuid.NewString()
	opened, err := schema.Changed(tx.ExecContext(ctx, `
		INSERT INTO accounts (id, application_id, holder, principal, rate, years)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (application_id) DO NOTHING`,
		id, loan.ApplicationID, loan.Applicant, loan.Amount.String(), loan.Rate.String(), loan.Years))
	if err != nil || !opened {
		return err
	}
	return s.bus.Publish(ctx, events.AccountOpened{Fact: events.Now(loan.ApplicationID), AccountID: id, Amount: loan.Amount})
}
