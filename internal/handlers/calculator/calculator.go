// Package calculator quotes loans, takes applications, and keeps their status and timeline.
package calculator

import (
	"context"
	"embed"
	"log/slog"
	"net/http"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/web"
	"github.com/millrace/millrace/internal/handlers/wiring"
)

// Name is the service's name, as a producer and as a consumer.
const Name = "calculator"

//go:embed migrations/*.sql
var migrations embed.FS

type service struct {
	client *millrace.Client
	bus    *cqrs.EventBus
}

// Register creates the service's tables, and adds its handlers to app and its routes to mux.
func Register(ctx context.Context, app *wiring.App, mux *http.ServeMux, log *slog.Logger) error {
	if err := schema.Migrate(ctx, app.Client, Name, migrations); err != nil {
		return err
	}
	s := service{app.Client, app.Bus}
	repeatable, err := app.Client.NewIdempotent(caller)
	if err != nil {
		return err
	}
	mux.Handle("GET /api/quote", web.Handler(log, getQuote))
	mux.Handle("GET /api/schedule", web.Handler(log, getSchedule))
	mux.Handle("POST /api/applications", web.Limit(log, repeatable(web.Handler(log, s.postApplication))))
	mux.Handle("GET /api/applications/{id}", web.Handler(log, s.getApplication))
	return app.Subscribe(Name,
		follow[events.IdentityVerified](),
		follow[events.IdentityRejected](),
		follow[events.RiskAssessed](),
		follow[events.ApplicationApproved](),
		follow[events.ApplicationRejected](),
		follow[events.AccountOpened](),
		follow[events.DocumentsReady](),
		follow[events.PayoutCompleted](),
	)
}

// caller takes the client's word for who it is. A real service returns the authenticated user.
func caller(r *http.Request) string { return r.Header.Get("X-Client-Id") }
