// Package requests gives a repeated HTTP request its first answer, and no second effect.
//
// The answer exists only once the handler has returned, and must commit with the handler's
// writes. So the guard owns the transaction, and the handler's commands join it.
package requests

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/store"
	requeststore "github.com/millrace/millrace/internal/store/requests"
	"github.com/millrace/millrace/internal/telemetry"
)

// idleLimit frees the key and the rows of a process that froze in a request.
const idleLimit = time.Minute

var errNothingToRecord = errors.New("the request failed, and changed nothing")

// Guard is the middleware.
type Guard struct {
	Store     *store.Store
	Telemetry *telemetry.Telemetry
	Caller    func(*http.Request) string
	Keep      time.Duration
	MaxBytes  int64 // of a body, and of an answer
}

// Wrap guards next.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id := correlationID(r); id != "" {
			r = r.WithContext(telemetry.WithCorrelation(r.Context(), id))
		}
		field := keyField(r)
		if _, guarded := From(r.Context(), g.Store); guarded || field == "" {
			next.ServeHTTP(w, r)
			return
		}
		req, refused := g.read(w, r, field)
		if refused != nil {
			refused.send(w)
			return
		}
		send, err := g.serve(w.Header(), r, req, next)
		if err != nil {
			send = g.explain(r, err).send
		}
		send(w)
	})
}

func (g *Guard) serve(outer http.Header, r *http.Request, req request, next http.Handler) (send func(http.ResponseWriter), err error) {
	ctx := r.Context()
	name := "request " + telemetry.Printable(cmp.Or(r.Pattern, r.Method), 200)
	err = g.Store.Transact(ctx, store.TxOptions{Name: name, IdleLimit: idleLimit, Unprepared: true}, func(tx *store.Tx) error {
		if err := tx.RequireSchema(ctx); err != nil {
			return err
		}
		earlier, repeated, err := req.key.claim(ctx, tx, req.hash, g.Keep)
		if err != nil {
			return err
		} else if repeated {
			var first record
			send = first.replay
			if err := json.Unmarshal(earlier.Answer, &first); err != nil {
				return err
			}
			return req.repeats(earlier.Hash, first.Upstream)
		}
		result := newAnswer(outer, g.MaxBytes)
		send = result.send
		return answerFirst(tx, r, req, result, g.Store, next)
	})
	if errors.Is(err, errNothingToRecord) {
		return send, nil
	}
	return send, err
}

func answerFirst(tx *store.Tx, r *http.Request, req request, result *answer, owner *store.Store, next http.Handler) error {
	ctx, scope := r.Context(), &Scope{tx: tx, turn: make(chan struct{}, 1)}
	wrote := scope.during(func() {
		req.lend(context.WithValue(ctx, scopeKey{owner}, scope), r.Clone(ctx), func(r *http.Request) { next.ServeHTTP(result, r) })
	})
	result.WriteHeader(http.StatusOK)
	switch err := tx.Err(ctx); {
	case err != nil:
		return err
	case result.tooLarge:
		return errAnswerTooLarge
	case !wrote && result.Status >= http.StatusBadRequest:
		return errNothingToRecord
	}
	result.Upstream = &req.upstream
	encoded, err := json.Marshal(result.record)
	if err != nil {
		return err
	}
	return requeststore.AnswerRequest(ctx, tx, req.key.row, encoded)
}

func (g *Guard) explain(r *http.Request, err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if r.Context().Err() == nil {
		g.Telemetry.Quiet.Error("cannot record a request", "error", telemetry.ErrorText(err))
	}
	if g.Store.IsOutage(err) || errors.Is(err, store.ErrCommitUnknown) {
		return &refusal{status: http.StatusServiceUnavailable, Message: "the database is unavailable: repeat the request with the same key"}
	}
	return &refusal{status: http.StatusInternalServerError, Message: "the request failed and changed nothing; the service's log says why"}
}
