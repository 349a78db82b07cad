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

// record is what is stored of a request that was answered. One from schema 4 has only status,
// headers and body. The database refuses a new one that has no upstream.
type record struct {
	Status int `json:"status"`
	headerChanges
	Body     []byte    `json:"body"`
	Upstream *upstream `json:"upstream,omitempty"`
}

// replay sends the answer again, with the headers that outer middleware has set this time.
func (r *record) replay(w http.ResponseWriter) {
	r.applyTo(w.Header())
	w.Header().Set(replayedHeader, "true")
	r.write(w)
}

func (r *record) write(w http.ResponseWriter) {
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	_, _ = bytes.NewReader(r.Body).WriteTo(w) // fails only if the caller has gone
}

// answer is a ResponseWriter that holds everything back until the commit.
type answer struct {
	record

	outer    http.Header // what outer middleware has set
	header   http.Header // what the handler sees, and may change too late
	final    http.Header
	limit    int64
	tooLarge bool
}

func newAnswer(outer http.Header, limit int64) *answer {
	return &answer{outer: outer, header: outer.Clone(), limit: limit}
}

func (a *answer) Header() http.Header { return a.header }

func (a *answer) WriteHeader(status int) {
	if a.Status == 0 && status >= http.StatusOK {
		a.Status, a.final = status, a.header.Clone()
		a.headerChanges = changesBetween(a.outer, a.final)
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
	clear(w.Header())
	maps.Copy(w.Header(), a.final)
	a.write(w)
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
