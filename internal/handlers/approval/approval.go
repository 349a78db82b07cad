// Package approval decides an application once both identity and risk have reported.
package approval

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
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

// Register creates the service's tables, and adds its handlers to client.
func Register(ctx context.Context, client *millrace.Client) error {
	if err := schema.Migrate(ctx, client, Name, migrations); err != nil {
		return err
	}
	return events.Consume(client, Name, events.On(onVerified), events.On(onUnverified), events.On(onAssessed))
}

func onVerified(ctx context.Context, tx *millrace.Tx, e events.IdentityVerified) error {
	return file(ctx, tx, fileIdentity, e.ApplicationID, identity{Verified: true, Applicant: e.Applicant})
}

func onUnverified(ctx context.Context, tx *millrace.Tx, e events.IdentityRejected) error {
	return file(ctx, tx, fileIdentity, e.ApplicationID, identity{Reasons: []string{e.Reason}})
}

func onAssessed(ctx context.Context, tx *millrace.Tx, e events.RiskAssessed) error {
	return file(ctx, tx, fileRisk, e.ApplicationID, e)
}

// file stores a report, and publishes the decision if the other one is there.
func file[R identity | events.RiskAssessed](ctx context.Context, tx *millrace.Tx, upsert, applicationID string, report R) error {
	encoded, err := json.Marshal(report)
	if err != nil {
		return err
	}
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
	return events.Publish(ctx, tx, decide(events.Now(applicationID), who, risk))
}
