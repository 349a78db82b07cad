package requests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
)

var errAnswerTooLarge = errors.New("the answer is over the limit of what can be recorded")

// answer is a ResponseWriter that holds everything back until the commit. Its JSON is stored.
type answer struct {
	Status  int         `json:"status"`
	Headers http.Header `json:"headers"`
	Body    []byte      `json:"body"`

	header   http.Header // what the handler sees, and may change too late
	limit    int64
	tooLarge bool
}

func (a *answer) Header() http.Header { return a.header }

func (a *answer) WriteHeader(status int) {
	if a.Status == 0 && status >= http.StatusOK {
		a.Status, a.Headers = status, a.header.Clone()
	}
}

func (a *answer) Write(data []byte) (int, error) {
	a.WriteHeader(http.StatusOK)
	if a.tooLarge = a.tooLarge || int64(len(a.Body)+len(data)) > a.limit; a.tooLarge {
		return 0, errAnswerTooLarge
	}
	a.Body = append(a.Body, data...)
	return len(data), nil
}

func (a *answer) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.Headers)
	w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
	_, _ = bytes.NewReader(a.Body).WriteTo(w) // fails only if the caller has gone
}

// refusal is an answer of the middleware's own, which is never recorded.
type refusal struct {
	status  int
	Message string `json:"error"`
	Field   string `json:"field,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func (r *refusal) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r) // fails only if the caller has gone
}
