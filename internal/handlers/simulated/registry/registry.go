// Package registry simulates a population registry, which knows everyone whose name does not
// start with "Unknown", in any case.
package registry

import (
	"context"
	"database/sql"
	"embed"
	"log/slog"
	"net/http"
	"regexp"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/handlers/simulated"
	"github.com/millrace/millrace/internal/handlers/web"
)

// Name names the registry's database and settings.
const Name = "registry"

//go:embed migrations/*.sql
var migrations embed.FS

var unknown = regexp.MustCompile(`(?i)^\PL*unknown`)

type registry struct{ db *sql.DB }

type finding struct {
	Known bool `json:"known"`
}

// Register creates the registry's tables, and adds its API to mux.
func Register(ctx context.Context, client *millrace.Client, mux *http.ServeMux, log *slog.Logger) error {
	faults := simulated.Faults{DB: client.DB()}
	mux.Handle("POST /checks", faults.Disturb(web.Handler(log, registry{client.DB()}.postCheck)))
	return schema.Migrate(ctx, client, Name, migrations)
}

func (reg registry) postCheck(w http.ResponseWriter, r *http.Request) error {
	in, err := web.Body(w, r)
	if err != nil {
		return err
	}
	applicationID, name := simulated.Text(in, "application_id"), simulated.Text(in, "name")
	if err := in.Err(); err != nil {
		return err
	}
	var found finding
	// The update changes nothing: it makes a repeat return the first row.
	err = reg.db.QueryRowContext(r.Context(), `
		INSERT INTO checks (idempotency_key, application_id, known) VALUES ($1, $2, $3)
		ON CONFLICT (idempotency_key) DO UPDATE SET known = checks.known RETURNING known`,
		simulated.Key(r), applicationID, !unknown.MatchString(name)).Scan(&found.Known)
	if err != nil {
		return err
	}
	return web.Answer(w, http.StatusOK, found)
}
