// Package simulated holds what the stand-ins for outside systems share. They are not examples
// to copy. They use Millrace only to reach a database, and so can bear witness against it.
package simulated

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/millrace/millrace/internal/handlers/web"
)

const slowReply = time.Second

// Faults is a system's switch. It is a row in that system's database, which every process sees.
// Without the page's switch, UPDATE faults SET flaky = TRUE turns it on.
type Faults struct{ DB *sql.DB }

// Flaky reports whether the switch is on.
func (f Faults) Flaky(ctx context.Context) (on bool, err error) {
	err = f.DB.QueryRowContext(ctx, `SELECT flaky FROM faults`).Scan(&on)
	return on, err
}

// SetFlaky turns the switch.
func (f Faults) SetFlaky(ctx context.Context, on bool) error {
	_, err := f.DB.ExecContext(ctx, `UPDATE faults SET flaky = $1`, on)
	return err
}

// Disturb has a quarter each of the requests fail, lose their reply and be slow, while the switch is on.
func (f Faults) Disturb(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		flaky, err := f.Flaky(r.Context())
		switch draw := rand.N(4); {
		case err != nil, flaky && draw == 0:
			http.Error(w, "simulated outage", http.StatusServiceUnavailable)
			return
		case flaky && draw == 1:
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler) // drops the connection
		case flaky && draw == 2:
			time.Sleep(slowReply)
		}
		next.ServeHTTP(w, r)
	})
}

// Text reads a string that must not be empty.
func Text(in *web.Input, name string) string {
	return web.Text(in, name, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("must not be empty")
		}
		return text, nil
	})
}

// Key returns the request's idempotency key. Without one, each request is a new one.
func Key(r *http.Request) sql.NullString {
	key := r.Header.Get("Idempotency-Key")
	return sql.NullString{String: key, Valid: key != ""}
}
