// Package documents writes each loan's contract and repayment schedule, and serves them.
package documents

import (
	"context"
	"embed"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/web"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "documents"

//go:embed migrations/*.sql
var migrations embed.FS

type service struct {
	client  *millrace.Client
	bus     *cqrs.EventBus
	writing *millrace.Job[events.ApplicationApproved]
}

// progress is a run's checkpoint.
type progress struct {
	Written int `json:"written"` // how many of forms()
}

// Register creates the service's tables, and adds its handler and job to app and its route to mux.
func Register(ctx context.Context, app *wiring.App, mux *http.ServeMux, log *slog.Logger) error {
	if err := schema.Migrate(ctx, app.Client, Name, migrations); err != nil {
		return err
	}
	s := &service{client: app.Client, bus: app.Bus}
	// Nothing else would pick a loan up again, so the run outlasts any outage or crash.
	s.writing = millrace.Durable(app.Client, "write_documents", s.write,
		millrace.JobAttempts(math.MaxInt32), millrace.JobCrashes(math.MaxInt32),
		millrace.JobBackoff(millrace.Backoff{Min: 200 * time.Millisecond, Max: 30 * time.Second}))
	mux.Handle("GET /api/applications/{id}/documents/{name}", web.Handler(log, s.getDocument))
	return app.Subscribe(Name, cqrs.NewGroupEventHandler(s.onApproved))
}

func (s *service) onApproved(ctx context.Context, loan *events.ApplicationApproved) error {
	tx, _ := millrace.TxFrom(ctx)
	first, err := schema.Changed(tx.ExecContext(ctx,
		`INSERT INTO folders (application_id) VALUES ($1) ON CONFLICT DO NOTHING`, loan.ApplicationID))
	if err != nil || !first {
		return err
	}
	_, err = s.writing.Enqueue(ctx, tx, *loan)
	return err
}

// write renders outside any transaction. Each document commits with its checkpoint, and the
// last with the event, so a run that resumes repeats none of them.
func (s *service) write(ctx context.Context, loan events.ApplicationApproved, cp *millrace.Checkpointer[progress]) error {
	all := forms()
	for i := cp.State().Written; i < len(all); i++ {
		form := all[i]
		var content strings.Builder
		if err := form.render(&content, loan); err != nil {
			return fmt.Errorf("render the %s: %w", form.name, err)
		}
		err := s.client.WithTx(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			_, err := tx.ExecContext(ctx,
				`INSERT INTO documents (application_id, name, content_type, content) VALUES ($1, $2, $3, $4)`,
				loan.ApplicationID, form.name, form.contentType, content.String())
			if err != nil {
				return err
			}
			if err := cp.Save(ctx, progress{Written: i + 1}); err != nil || i+1 < len(all) {
				return err
			}
			return s.bus.Publish(ctx, events.DocumentsReady{Fact: events.Now(loan.ApplicationID)})
		})
		if err != nil {
			return fmt.Errorf("store the %s: %w", form.name, err)
		}
	}
	return nil
}
