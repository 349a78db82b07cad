package admin

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/internal/telemetry"
)

// download serves one part of a row, whole and exactly, as a file that a browser never renders.
// The part is nil if the row has none.
func download[T any](name string, show func(context.Context, Selection) (T, error), part func(T) []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		row, err := showNamed(ctx, r, show)
		if err == nil && part(row) == nil {
			err = refuse(ErrNotFound, "there is no %s", name)
		}
		if err != nil {
			reply(w, statusOf(err), problem{telemetry.ErrorText(err)})
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", `attachment; filename="`+name+`.bin"`)
		_, _ = w.Write(part(row)) // fails only if the caller has gone
	})
}

func (c *Content) rawPayload() []byte {
	if c.Payload != nil {
		return []byte(*c.Payload)
	}
	return c.PayloadBase64
}

func (r Run) rawArgs() []byte { return []byte(r.Args) }

func (r Run) rawCheckpoint() []byte {
	if r.Checkpoint == "" {
		return nil
	}
	return []byte(r.Checkpoint)
}
