package documents

import (
	"database/sql"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/handlers/web"
)

func (s *service) getDocument(w http.ResponseWriter, r *http.Request) error {
	all := forms()
	i := slices.IndexFunc(all, func(f form) bool { return f.name == r.PathValue("name") })
	if i < 0 {
		return web.NotFound("name", "kind of document")
	}
	notFound := web.NotFound("id", "application that has this document")
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		return notFound
	}
	var contentType, content string
	err = s.client.DB().QueryRowContext(r.Context(),
		`SELECT content_type, content FROM documents WHERE application_id = $1 AND name = $2`,
		id.String(), all[i].name).Scan(&contentType, &content)
	if errors.Is(err, sql.ErrNoRows) {
		return notFound
	} else if err != nil {
		return err
	}
	if contentType == htmlType {
		content = onLetterhead(content)
	}
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", "inline; filename="+all[i].name+all[i].extension)
	header.Set("Content-Security-Policy", contentSecurityPolicy())
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, content) // fails only if the caller has gone
	return nil
}
