package requests

import (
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
	maxKeyBytes       = 255
)

// request is what makes two requests the same.
type request struct {
	keyField      string
	keyHash, hash []byte
	body          []byte
}

// keyField names the header that holds r's key, or is "" if r is not to be guarded.
func keyField(r *http.Request) string {
	if r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions {
		return ""
	}
	for _, field := range []string{keyHeader, correlationHeader} {
		if len(r.Header.Values(field)) > 0 {
			return field
		}
	}
	return ""
}

func (g *Guard) read(w http.ResponseWriter, r *http.Request, field string) (request, *refusal) {
	key := r.Header.Get(field)
	if len(r.Header.Values(field)) > 1 || key == "" || len(key) > maxKeyBytes || telemetry.Printable(key, maxKeyBytes) != key {
		return request{}, &refusal{http.StatusBadRequest, fmt.Sprintf("%s must be given once, as 1 to %d bytes of printable text", field, maxKeyBytes), field}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, g.MaxBytes))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return request{}, &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("body must be at most %d bytes", tooLarge.Limit), "body"}
	} else if err != nil {
		return request{}, &refusal{http.StatusRequestTimeout, "body did not arrive whole", "body"}
	}
	keyHash := sha256.Sum256(fmt.Appendf(nil, "%s\n%s", key, g.Caller(r)))
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %s\n%s", r.Method, r.URL.RequestURI(), body))
	return request{keyField: field, keyHash: keyHash[:], hash: hash[:], body: body}, nil
}
