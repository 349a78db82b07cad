package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// Repeatable returns the middleware of NewIdempotent.
func (r *Rig) Repeatable(caller func(*http.Request) string, opts ...millrace.IdempotentOption) func(http.Handler) http.Handler {
	r.T.Helper()
	guard, err := r.NewIdempotent(caller, opts...)
	require.NoError(r.T, err)
	return guard
}

// Desk is an HTTP handler that records its body, and then does as the body says.
func Desk(r *Rig, opts ...millrace.IdempotentOption) http.Handler {
	var calls atomic.Int64
	guard := r.Repeatable(func(req *http.Request) string { return req.Header.Get("User") }, opts...)
	return guard(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		raw, _ := io.ReadAll(req.Body)
		body, call := string(raw), calls.Add(1)
		err := r.Command(req.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			err := errors.Join(Apply(ctx, tx, Event("a", body)), tx.Publish(ctx, Event("a", body)), millrace.Raise(tx, body))
			switch {
			case body == "bad SQL":
				_, err = tx.ExecContext(ctx, "SELECT no_such_column")
			case body == "deadlock once" && call == 1:
				_, err = tx.ExecContext(ctx, "DO $$ BEGIN RAISE deadlock_detected; END $$")
			}
			return err
		})
		if err != nil {
			http.Error(w, "refused", http.StatusBadRequest)
			return
		} else if body == "die before answering" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/loans/1")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, "call ", call, strings.Repeat("!", strings.Count(body, "shout")*100))
	}))
}

func Post(handler http.Handler, body string, headers ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodPost, "/loans", strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	handler.ServeHTTP(answer, request)
	return answer
}

const Keyed, Correlated = "Idempotency-Key", "X-Correlation-Id"
