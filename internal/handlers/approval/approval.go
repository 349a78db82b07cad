// Package approval decides an application once both identity and risk have reported.
package approval

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "approval"

//go:embed migrations/*.sql
var migrations embed.FS

// The two reports come on different topics, so they may be handled at the same moment. Each
// upsert locks the case and returns it as it then is: exactly one of them sees both. A repeated
// report returns no row.
const (
	fileIdentity = `
		INSERT INTO cases (application_id, identity) VALUES ($1, $2)
		ON CONFLICT (application_id) DO UPDATE SET identity = excluded.identity WHERE cases.identity IS NULL
		RETURNING identity, risk`
	fileRisk = `
		INSERT INTO cases (application_id, risk) VALUES ($1, $2)
		ON CONFLICT (application_id) DO UPDATE SET risk = excluded.risk WHERE cases.risk IS NULL
		RETURNING identity, risk`
)

type service struct{ bus *cqrs.EventBus }

// Register creates the service's tables, and adds its handlers to app.
func Register(ctx context.Context, app *wiring.App) error {
	if err := schema.Migrate(ctx, app.Client, Name, migrations); err != nil {
		return err
	}
	s := service{app.Bus}
	return app.Subscribe(Name,
		cqrs.NewGroupEventHandler(s.onVerified),
		cqrs.NewGroupEventHandler(s.onUnverified),
		cqrs.NewGroupEventHandler(s.onAssessed),
	)
}

func (s service) onVerified(ctx context.Context, e *events.IdentityVerified) error {
	return file(ctx, s.bus, fileIdentity, e.ApplicationID, identity{Verified: true, Applicant: e.Applicant})
}

func (s service) onUnverified(ctx context.Context, e *events.IdentityRejected) error {
	return file(ctx, s.bus, fileIdentity, e.ApplicationID, identity{Reasons: []string{e.Reason}})
}

func (s service) onAssessed(ctx context.Context, e *events.RiskAssessed) error {
	return file(ctx, s.bus, fileRisk, e.ApplicationID, *e)
}

// file stores a report, and publishes the decision if the other one is there.
func file[R identity | events.RiskAssessed](ctx context.Context, bus *cqrs.EventBus, upsert, applicationID string, report R) error {
	encoded, err := json.Marshal(report)
	if err != nil {
		return err
	}
	tx, _ := millrace.TxFrom(ctx)
	var identityJSON, riskJSON []byte
	err = tx.QueryRowContext(ctx, upsert, applicationID, string(encoded)).Scan(&identityJSON, &riskJSON)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("file the report: %w", err)
	}
	if identityJSON == nil || riskJSON == nil {
		return nil
	}
	var who identity
	var risk events.RiskAssessed
	if err := errors.Join(json.Unmarshal(identityJSON, &who), json.Unmarshal(riskJSON, &risk)); err != nil {
		return fmt.Errorf("read the case: %w", err)
	}
	return bus.Publish(ctx, decide(events.Now(applicationID), who, risk))
}
