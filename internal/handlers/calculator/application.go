package calculator

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/handlers/web"
)

type application struct {
	ID       string  `json:"id"`
	Status   status  `json:"status"`
	Timeline []entry `json:"timeline"`
}

type entry struct {
	Type    string          `json:"type"`
	At      string          `json:"at"`
	Service string          `json:"service"`
	Data    json.RawMessage `json:"data"`
}

func (s service) getApplication(w http.ResponseWriter, r *http.Request) error {
	notFound := web.NotFound("id", "application")
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		return notFound
	}
	timeline, err := s.readTimeline(r.Context(), id.String())
	if err != nil {
		return err
	}
	if len(timeline) == 0 {
		return notFound
	}
	sortByCause(timeline)
	return web.Answer(w, http.StatusOK, application{ID: id.String(), Status: statusOf(timeline), Timeline: timeline})
}

func (s service) readTimeline(ctx context.Context, id string) ([]entry, error) {
	rows, err := s.client.DB().QueryContext(ctx,
		`SELECT type, at, service, data FROM timeline WHERE application_id = $1 ORDER BY step`, id)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var timeline []entry
	for rows.Next() {
		var e entry
		if err := rows.Scan(&e.Type, &e.At, &e.Service, (*[]byte)(&e.Data)); err != nil {
			return nil, err
		}
		timeline = append(timeline, e)
	}
	return timeline, rows.Err()
}
