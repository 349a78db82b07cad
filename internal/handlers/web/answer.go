// Package web reads HTTP requests strictly, and answers them in JSON.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
)

// RequestError is an error whose text is meant for the caller.
type RequestError struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	Field   string `json:"field,omitempty"`
}

func (p *RequestError) Error() string { return p.Message }

func invalid(field, rule string) *RequestError {
	return &RequestError{Status: http.StatusBadRequest, Field: field, Message: field + " " + rule}
}

// NotFound says that the value of field names no such thing.
func NotFound(field, thing string) error {
	return &RequestError{Status: http.StatusNotFound, Field: field, Message: field + " names no " + thing}
}

// Handler answers fn's RequestError as it is. Any other error is logged, and the caller sees none of it.
func Handler(log *slog.Logger, fn func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := fn(w, r)
		if err == nil {
			return
		}
		problem, ok := errors.AsType[*RequestError](err)
		if !ok {
			problem = &RequestError{Status: http.StatusInternalServerError, Message: "the request failed; the service's log says why"}
		}
		if problem.Status >= http.StatusInternalServerError && !errors.Is(r.Context().Err(), context.Canceled) {
			log.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "error", err)
		}
		_ = Answer(w, problem.Status, problem) // a RequestError always encodes
	})
}

// Answer sends body as JSON. If it fails, it has sent nothing.
func Answer[T any](w http.ResponseWriter, status int, body T) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // fails only if the caller has gone
	return nil
}
