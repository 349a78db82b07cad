package documents

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/handlers/web"
)

const noSuchDocument = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>No such document</title>
<h1>No such document</h1>
<p>The address may be incomplete, or the loan may not have been approved yet.</p>
</html>
`

type document struct{ filename, contentType, content string }

// getDocument tells a browser of a missing document in a page, and a program in JSON.
func (s *service) getDocument(w http.ResponseWriter, r *http.Request) error {
	id, err := uuid.Parse(r.PathValue("id"))
	if err != nil {
		id = uuid.Nil // which no application has
	}
	status := http.StatusOK
	doc, err := s.readDocument(r.Context(), id, r.PathValue("name"))
	if missing, ok := errors.AsType[*web.RequestError](err); ok && strings.Contains(r.Header.Get("Accept"), "text/html") {
		status, doc = missing.Status, document{"missing.html", htmlType, noSuchDocument}
	} else if err != nil {
		return err
	}
	if doc.contentType == htmlType {
		doc.content = onLetterhead(doc.content, id)
	}
	header := w.Header()
	header.Set("Content-Type", doc.contentType)
	header.Set("Content-Disposition", "inline; filename="+doc.filename)
	header.Set("Content-Security-Policy", contentSecurityPolicy())
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, doc.content) // fails only if the caller has gone
	return nil
}

func (s *service) readDocument(ctx context.Context, id uuid.UUID, name string) (document, error) {
	all := forms()
	i := slices.IndexFunc(all, func(f form) bool { return f.name == name })
	if i < 0 {
		return document{}, web.NotFound("name", "kind of document")
	}
	doc := document{filename: all[i].name + all[i].extension}
	err := s.client.DB().QueryRowContext(ctx,
		`SELECT content_type, content FROM documents WHERE application_id = $1 AND name = $2`,
		id.String(), all[i].name).Scan(&doc.contentType, &doc.content)
	if errors.Is(err, sql.ErrNoRows) {
		err = web.NotFound("id", "application that has this document")
	}
	return doc, err
}
