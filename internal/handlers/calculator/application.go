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
	Type string          `json:"type"`
	At   string          `json:"at"`
	Data json.RawMessage `json:"data"`
}

func (s service) getApplication(w http.ResponseWriter, r *http.Request) error {
	notFound := &web.RequestError{Status: http.StatusNotFound, Field: "id", Message: "id names no application"}
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		return notFound
	}
	found, err := s.readApplication(r.Context(), id.String())
	if err != nil {
		return err
	}
	if len(found.Timeline) == 0 {
		return notFound
	}
	return web.Answer(w, http.StatusOK, found)
}

// readApplication is one statement, so that the status and the timeline agree.
func (s service) readApplication(ctx context.Context, id string) (application, error) {
	rows, err := s.client.DB().QueryContext(ctx, `
		SELECT a.status, t.type, t.at, t.data
		FROM applications a JOIN timeline t ON t.application_id = a.id
		WHERE a.id = $1 ORDER BY t.step`, id)
	if err != nil {
		return application{}, err
	}
	defer rows.Close()
	found := application{ID: id}
	for rows.Next() {
		var e entry
		if err := rows.Scan(&found.Status, &e.Type, &e.At, (*[]byte)(&e.Data)); err != nil {
			return application{}, err
		}
		found.Timeline = append(found.Timeline, e)
	}
	return found, rows.Err()
}
