package requests

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/millrace/millrace/internal/telemetry"
)

const (
	correlationHeader = "X-Correlation-Id"
	keyHeader         = "Idempotency-Key"
	replayedHeader    = "Idempotent-Replayed"
)

// request is what makes two requests the same.
type request struct {
	keyField string
	key      key
	body     []byte
	// hash is of the request as it reached the guard. It is stored, so its form must not change.
	hash     []byte
	upstream upstream
}

func (g *Guard) read(w http.ResponseWriter, r *http.Request, field string) (request, *refusal) {
	if refused := checkKey(r, field); refused != nil {
		return request{}, refused
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, g.MaxBytes))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return request{}, &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("body must be at most %d bytes", tooLarge.Limit), "body"}
	} else if err != nil && !errors.Is(err, http.ErrBodyReadAfterClose) {
		return request{}, &refusal{http.StatusRequestTimeout, "body did not arrive whole", "body"}
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %s\n%s", r.Method, r.URL.RequestURI(), body))
	req := request{keyField: field, hash: hash[:], body: body, upstream: upstreamOf(r, len(body))}
	if req.upstream.BodyLost {
		g.Telemetry.Quiet.Error("a request's body was read before the middleware of NewIdempotent, or is chunked and empty, so its repeats cannot be answered: "+
			"have the outer middleware put r.Body back, with a true r.ContentLength, and send an empty body with Content-Length: 0", "route", telemetry.Printable(r.Pattern, 200))
	}
	req.lend(r.Context(), r, func(r *http.Request) { req.key = newKey(r.Header.Get(field), g.Caller(r)) })
	return req, nil
}

// lend calls users' code with a copy of r whose body is unread.
func (req request) lend(ctx context.Context, r *http.Request, use func(*http.Request)) {
	lent := r.WithContext(ctx)
	lent.Body = io.NopCloser(bytes.NewReader(req.body))
	defer func() {
		// The server removes the uploaded files of its own request, but not those of a copy.
		if r.MultipartForm == nil && lent.MultipartForm != nil {
			_ = lent.MultipartForm.RemoveAll()
		}
	}()
	use(lent)
}

// repeats returns a refusal unless req is the request that was recorded so.
func (req request) repeats(hash []byte, first *upstream) error {
	differs := &refusal{http.StatusUnprocessableEntity, req.keyField + " was already used for a request with another body or address", req.keyField}
	switch {
	case !bytes.Equal(hash, req.hash):
		return differs
	case first == nil: // a record from schema 4 has nothing more to compare
		return nil
	case !bytes.Equal(first.Hash, req.upstream.Hash):
		return differs
	case first.BodyLost || req.upstream.BodyLost:
		// Not 422, which invites the caller to send the same request under a new key.
		return &refusal{status: http.StatusInternalServerError, Message: req.keyField +
			" was already used, and the service cannot tell whether for this request; nothing was done again, and its log says why"}
	}
	return nil
}
