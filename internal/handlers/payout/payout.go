// Package payout pays each loan through an outside bank, once its account and documents are ready.
package payout

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "payout"

//go:embed migrations/*.sql
var migrations embed.FS

// Settings say how hard the service tries.
type Settings struct {
	Attempts       int // of one run, which then fails and leaves the payment to the reconciliation
	ReconcileEvery time.Duration
}

// DefaultSettings returns the settings in force where the configuration is silent.
func DefaultSettings() Settings { return Settings{Attempts: 20, ReconcileEvery: 30 * time.Second} }

type service struct {
	client *millrace.Client
	bus    *cqrs.EventBus
	bank   bank
	log    *slog.Logger
	paying *millrace.Job[order]
}

// Register creates the service's tables, and adds its handlers, job and schedule to app.
func Register(ctx context.Context, app *wiring.App, bankURL string, settings Settings, log *slog.Logger) error {
	if err := schema.Migrate(ctx, app.Client, Name, migrations); err != nil {
		return err
	}
	s := &service{client: app.Client, bus: app.Bus, bank: bank{bankURL}, log: log}
	s.paying = millrace.FireAndForget(app.Client, "pay_out", s.pay, millrace.JobAttempts(settings.Attempts),
		millrace.JobBackoff(millrace.Backoff{Min: 200 * time.Millisecond, Max: 30 * time.Second}))
	// A domain event fits: the line must not be written for a transaction that rolls back,
	// and a crash may lose it.
	millrace.On(app.Client, func(ctx context.Context, e events.PayoutCompleted) error {
		log.InfoContext(ctx, "paid out", "application", e.ApplicationID)
		return nil
	})
	return errors.Join(
		app.Client.Schedule("reconcile_payouts", "@every "+settings.ReconcileEvery.String(), s.reconcile),
		app.Subscribe(Name, cqrs.NewGroupEventHandler(s.onAccountOpened), cqrs.NewGroupEventHandler(s.onDocumentsReady)),
	)
}

func (s *service) onAccountOpened(ctx context.Context, e *events.AccountOpened) error {
	tx, _ := millrace.TxFrom(ctx)
	return s.payIfReady(ctx, tx, e.ApplicationID, tx.QueryRowContext(ctx, `
		INSERT INTO payouts (application_id, amount) VALUES ($1, $2)
		ON CONFLICT (application_id) DO UPDATE SET amount = excluded.amount WHERE payouts.amount IS NULL
		RETURNING amount, documents_ready`, e.ApplicationID, e.Amount.String()))
}

func (s *service) onDocumentsReady(ctx context.Context, e *events.DocumentsReady) error {
	tx, _ := millrace.TxFrom(ctx)
	return s.payIfReady(ctx, tx, e.ApplicationID, tx.QueryRowContext(ctx, `
		INSERT INTO payouts (application_id, documents_ready) VALUES ($1, TRUE)
		ON CONFLICT (application_id) DO UPDATE SET documents_ready = TRUE WHERE NOT payouts.documents_ready
		RETURNING amount, documents_ready`, e.ApplicationID))
}

// payIfReady takes the row of either upsert. They lock it, so exactly one sees both halves,
// and a repeat gets no row.
func (s *service) payIfReady(ctx context.Context, tx *millrace.Tx, applicationID string, upserted *sql.Row) error {
	var amount sql.NullString
	var documentsReady bool
	if err := upserted.Scan(&amount, &documentsReady); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if !amount.Valid || !documentsReady {
		return nil
	}
	return s.enqueue(ctx, tx, order{ApplicationID: applicationID, Amount: amount.String})
}
