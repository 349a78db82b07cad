package admin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/store"
	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
)

const (
	requestTimeout = time.Minute
	maxBodyBytes   = 1 << 20
)

// api routes the console's calls. The CLI makes the same ones on the Operator.
// An action takes a Selection as its body. A refusal is 400 for a bad call or an ambiguous id, 404 for an
// unknown name, 409 if a row or a group has moved on, and 503 if the database is down.
func (m *Monitor) api() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /api/status", answer(func(ctx context.Context, _ *http.Request) (Status, error) { return m.Status(ctx) }))
	mux.Handle("GET /api/search", searching(m.Search))
	mux.Handle("GET /api/outbox", listing(m.ListOutbox))
	mux.Handle("GET /api/outbox/show", showing(m.ShowOutbox))
	mux.Handle("GET /api/outbox/payload", download("payload", m.ShowOutbox, OutboxEvent.rawPayload))
	mux.Handle("GET /api/outbox/errors", listing(m.OutboxErrors))
	mux.Handle("POST /api/outbox/retry", m.action(m.RetryOutbox))
	mux.Handle("POST /api/outbox/retry/preview", previewing(m.RetryOutbox))
	mux.Handle("POST /api/outbox/skip", m.action(m.SkipOutbox))
	mux.Handle("POST /api/outbox/skip/preview", previewing(m.SkipOutbox))
	mux.Handle("GET /api/delayed", listing(m.ListDelayed))
	mux.Handle("GET /api/delayed/show", showing(m.ShowDelayed))
	mux.Handle("GET /api/delayed/payload", download("payload", m.ShowDelayed, DelayedEvent.rawPayload))
	mux.Handle("POST /api/delayed/cancel", m.action(m.CancelDelayed))
	mux.Handle("POST /api/delayed/cancel/preview", previewing(m.CancelDelayed))
	mux.Handle("GET /api/inbox", listing(m.ListInbox))
	mux.Handle("GET /api/inbox/show", showing(m.ShowInbox))
	mux.Handle("GET /api/inbox/payload", download("payload", m.ShowInbox, InboxEvent.rawPayload))
	mux.Handle("GET /api/inbox/errors", listing(m.InboxErrors))
	mux.Handle("POST /api/inbox/retry", m.action(m.RetryInbox))
	mux.Handle("POST /api/inbox/retry/preview", previewing(m.RetryInbox))
	mux.Handle("POST /api/inbox/skip", m.action(m.SkipInbox))
	mux.Handle("POST /api/inbox/skip/preview", previewing(m.SkipInbox))
	mux.Handle("GET /api/runs", listing(m.ListRuns))
	mux.Handle("GET /api/runs/errors", listing(m.RunErrors))
	mux.Handle("GET /api/runs/args", download("args", m.ShowRun, Run.rawArgs))
	mux.Handle("GET /api/runs/checkpoint", download("checkpoint", m.ShowRun, Run.rawCheckpoint))
	mux.Handle("GET /api/runs/show", showing(m.ShowRun))
	mux.Handle("POST /api/runs/retry", m.action(m.RetryRuns))
	mux.Handle("POST /api/runs/retry/preview", previewing(m.RetryRuns))
	mux.Handle("POST /api/runs/cancel", m.action(m.CancelRuns))
	mux.Handle("POST /api/runs/cancel/preview", previewing(m.CancelRuns))
	mux.Handle("POST /api/consumers/pause", m.action(steering(m.PauseConsumer)))
	mux.Handle("POST /api/consumers/resume", m.action(steering(m.ResumeConsumer)))
	mux.Handle("POST /api/consumers/remove", m.action(steering(m.RemoveConsumer)))
	return mux
}

func listing[T any](list func(context.Context, Query) ([]T, error)) http.Handler {
	return answer(func(ctx context.Context, r *http.Request) (all []T, err error) {
		get := r.URL.Query().Get
		q := Query{
			State: get("state"), Consumer: get("consumer"), Topic: get("topic"), Kind: get("kind"), After: get("after"),
			Match: Match{Key: get("key"), KeyBase64: get("key_base64"), Error: get("error"), Group: get("group")},
		}
		if limit := get("limit"); limit != "" {
			if q.Limit, err = strconv.Atoi(limit); err != nil {
				return nil, refuse(ErrBadRequest, "limit must be a whole number")
			}
		}
		return list(ctx, q)
	})
}

func showing[T any](show func(context.Context, Selection) (T, error)) http.Handler {
	return answer(func(ctx context.Context, r *http.Request) (T, error) { return showNamed(ctx, r, show) })
}

// showNamed shows the one row that a request's address names.
func showNamed[T any](ctx context.Context, r *http.Request, show func(context.Context, Selection) (T, error)) (none T, _ error) {
	params := r.URL.Query()
	s := Selection{Consumer: params.Get("consumer"), Topic: params.Get("topic")}
	if params.Has("id") || !params.Has("seq") {
		s.IDs = []string{params.Get("id")}
	}
	if params.Has("seq") {
		seq, err := strconv.ParseInt(params.Get("seq"), 10, 64)
		if err != nil {
			return none, refuse(ErrBadRequest, "seq must be a whole number")
		}
		s.Seqs = []int64{seq}
	}
	return show(ctx, s)
}

// previewing takes an action's body, and changes nothing.
func previewing(act func(context.Context, Selection) (Changed, error)) http.Handler {
	return answer(func(ctx context.Context, r *http.Request) (Preview, error) {
		s, err := selectionIn(r)
		if err != nil {
			return Preview{}, err
		}
		s.DryRun = true
		changed, err := act(ctx, s)
		return changed.Preview, err
	})
}

func selectionIn(r *http.Request) (s Selection, _ error) {
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields()
	if err := body.Decode(&s); err != nil {
		return s, refuse(ErrBadRequest, "the body: %s", telemetry.ErrorText(err))
	}
	return s, nil
}

func (m *Monitor) action(act func(context.Context, Selection) (Changed, error)) http.Handler {
	return answer(func(ctx context.Context, r *http.Request) (Changed, error) {
		s, err := selectionIn(r)
		if err != nil {
			return Changed{}, err
		}
		changed, err := act(ctx, s)
		if err == nil {
			m.telemetry.Log.Info("an operator acted", "action", r.URL.Path, "count", changed.Count, "ids", quote(strings.Join(s.IDs, " ")),
				"seqs", s.Seqs, "group", quote(s.Group), "from", r.RemoteAddr)
		}
		return changed, err
	})
}

type problem struct {
	Error string `json:"error"`
}

func answer[T any](fn func(context.Context, *http.Request) (T, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		if value, err := fn(ctx, r); err != nil {
			reply(w, statusOf(err), problem{telemetry.ErrorText(err)})
		} else {
			reply(w, http.StatusOK, value)
		}
	}), maxBodyBytes)
}

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only if the caller has gone
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, ErrBadRequest):
		return http.StatusBadRequest
	case errors.Is(err, ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, store.ErrChanged), errors.Is(err, runstore.ErrTwin):
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}
