// Package account opens one account for each approved loan.
package account

import (
	"context"
	"embed"

	"github.com/google/uuid"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "account"

//go:embed migrations/*.sql
var migrations embed.FS

// Register creates the service's tables, and adds its handler to client.
func Register(ctx context.Context, client *millrace.Client) error {
	if err := schema.Migrate(ctx, client, Name, migrations); err != nil {
		return err
	}
	return events.Consume(client, Name, events.On(onApproved))
}

// onApproved opens no second account, even for an approval that the inbox takes for a new one.
func onApproved(ctx context.Context, tx *millrace.Tx, loan events.ApplicationApproved) error {
	id := uuid.NewString()
	opened, err := schema.Changed(tx.ExecContext(ctx, `
		INSERT INTO accounts (id, application_id, holder, principal, rate, years)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (application_id) DO NOTHING`,
		id, loan.ApplicationID, loan.Applicant, loan.Amount.String(), loan.Rate.String(), loan.Years))
	if err != nil || !opened {
		return err
	}
	return events.Publish(ctx, tx, events.AccountOpened{Fact: events.Now(loan.ApplicationID), AccountID: id, Amount: loan.Amount})
}
