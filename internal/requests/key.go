package requests

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store"
	requeststore "github.com/millrace/millrace/internal/store/requests"
	"github.com/millrace/millrace/internal/telemetry"
)

const maxKeyBytes = 255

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

func correlationID(r *http.Request) string {
	return cmp.Or(r.Header.Get(correlationHeader), unquote(r.Header.Get(keyHeader)))
}

func checkKey(r *http.Request, field string) *refusal {
	text := unquote(r.Header.Get(field))
	if len(r.Header.Values(field)) > 1 || text == "" || len(text) > maxKeyBytes || telemetry.Printable(text, maxKeyBytes) != text {
		return &refusal{http.StatusBadRequest, fmt.Sprintf("%s must be given once, as 1 to %d bytes of printable text", field, maxKeyBytes), field}
	}
	return nil
}

// quote spells text as a string of an HTTP structured field.
func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

// unquote undoes quote. A value that quote could not have written stands for itself.
func unquote(value string) string {
	var text []byte
	for i := 1; i < len(value)-1; i++ {
		if value[i] == '\\' {
			i++
		}
		text = append(text, value[i])
	}
	if quote(string(text)) != value {
		return value
	}
	return string(text)
}

// A key names the row of a request's record, which is the same with and without quotes.
type key struct {
	row []byte
	// Schema 4 stored a quoted key apart, and a hash cannot be migrated. Nil if no such row can exist.
	quotedRow []byte
	quoted    bool
}

func newKey(value, caller string) key {
	row := func(spelling string) []byte {
		hash := sha256.Sum256(fmt.Appendf(nil, "%s\n%s", spelling, caller))
		return hash[:]
	}
	text := unquote(value)
	if unquote(text) != text { // without its quotes, it would spell another key
		return key{row: row(value)}
	}
	return key{row: row(text), quotedRow: row(quote(text)), quoted: text != value}
}

// claim holds the key for tx, or returns the request that has it. Where both spellings have a
// record, each keeps its own.
func (k key) claim(ctx context.Context, tx *store.Tx, requestHash []byte, keep time.Duration) (earlier requeststore.Request, repeated bool, err error) {
	earlier, repeated, err = requeststore.ClaimRequestKey(ctx, tx, k.row, requestHash, keep)
	if err != nil || k.quotedRow == nil || repeated && !k.quoted {
		return earlier, repeated, err
	}
	apart, found, err := requeststore.FindRequest(ctx, tx, k.quotedRow)
	if err != nil || !found {
		return earlier, repeated, err
	}
	if !repeated { // Not a rollback: the commit is what waits until a standby has the earlier record too.
		err = requeststore.FreeRequestKey(ctx, tx, k.row)
	}
	return apart, true, err
}
