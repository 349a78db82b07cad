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

// A key names the rows that may hold a request's record. The first release knows a key only as it
// was spelt, so each spelling has a row of its own. Every request claims the bare one, which makes
// the two spellings wait for each other.
type key struct {
	claimed [][]byte // the bare spelling first, so that claims cannot deadlock
	other   []byte   // a spelling that only the first release can have recorded alone, or nil
}

func newKey(value, caller string) key {
	row := func(spelling string) []byte {
		hash := sha256.Sum256(fmt.Appendf(nil, "%s\n%s", spelling, caller))
		return hash[:]
	}
	switch text := unquote(value); {
	case text == value:
		return key{claimed: [][]byte{row(text)}, other: row(quote(text))}
	case unquote(text) != text: // without its quotes, it would spell another key
		return key{claimed: [][]byte{row(value)}}
	default:
		return key{claimed: [][]byte{row(text), row(value)}}
	}
}

// claim holds the key for tx, or returns the request that has it. Where the first release took the
// two spellings for two requests, each keeps its own.
func (k key) claim(ctx context.Context, tx *store.Tx, requestHash []byte, keep time.Duration) (earlier requeststore.Request, repeated bool, err error) {
	var held [][]byte
	for _, row := range k.claimed {
		record, taken, err := requeststore.ClaimRequestKey(ctx, tx, row, requestHash, keep)
		if err != nil {
			return earlier, false, err
		}
		if taken {
			earlier, repeated = record, true
		} else {
			held = append(held, row)
		}
	}
	if !repeated && k.other != nil {
		earlier, repeated, err = requeststore.FindRequest(ctx, tx, k.other)
	}
	if err != nil || !repeated {
		return earlier, false, err
	}
	// Not a rollback: the commit is what waits until a standby has the earlier record too.
	for _, row := range held {
		if err := requeststore.FreeRequestKey(ctx, tx, row); err != nil {
			return earlier, false, err
		}
	}
	return earlier, true, nil
}

func (k key) answer(ctx context.Context, tx *store.Tx, encoded []byte) error {
	for _, row := range k.claimed {
		if err := requeststore.AnswerRequest(ctx, tx, row, encoded); err != nil {
			return err
		}
	}
	return nil
}
