package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// The bounds of a list, and of the ids in one action.
const (
	DefaultLimit = 50
	MaxLimit     = 10_000
)

var (
	// ErrBadRequest marks a question or an action that is wrongly put.
	ErrBadRequest = errors.New("bad request")
	// ErrNotFound marks an id that names nothing the action applies to.
	ErrNotFound = errors.New("not found")
)

// refusal has its own text, and is one of the errors above.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind: kind, text: fmt.Sprintf(format, args...)}
}

// Query asks for a list. An empty field matches all, and an empty State is the list's first.
type Query struct {
	State, Consumer, Topic, Key, Kind string
	Limit                             int
}

func (q Query) check(states []string) (state string, filter store.Filter, err error) {
	state, limit := cmp.Or(q.State, states[0]), cmp.Or(q.Limit, DefaultLimit)
	switch {
	case !slices.Contains(states, state):
		err = refuse(ErrBadRequest, "state must be one of %s", strings.Join(states, ", "))
	case limit < 1 || limit > MaxLimit:
		err = refuse(ErrBadRequest, "limit must be from 1 to %d", MaxLimit)
	}
	return state, store.Filter{Consumer: q.Consumer, Topic: q.Topic, Key: q.Key, Limit: limit}, cmp.Or(err, checkText(q.Consumer, q.Topic, q.Kind))
}

func checkText(values ...string) error {
	for _, value := range values {
		if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
			return refuse(ErrBadRequest, "%s is not text", quote(value))
		}
	}
	return nil
}

// Selection names what an action applies to. Seqs name rows exactly, and beside IDs they choose
// among rows with equal ids. Consumer and Topic also tell those apart, or narrow All.
type Selection struct {
	IDs      []string `json:"ids"`
	Seqs     []int64  `json:"seqs"`
	All      bool     `json:"all"`
	Consumer string   `json:"consumer"`
	Topic    string   `json:"topic"`
	Kind     string   `json:"kind"` // narrows All, for runs
}

func (s Selection) check(allowAll bool) error {
	switch {
	case s.All && !allowAll:
		return refuse(ErrBadRequest, "this cannot be done to all: give ids")
	case s.All == (len(s.IDs)+len(s.Seqs) > 0):
		return refuse(ErrBadRequest, "give either ids or --all")
	case slices.Contains(s.IDs, ""):
		return refuse(ErrBadRequest, "an id is empty")
	case max(len(s.IDs), len(s.Seqs)) > MaxLimit:
		return refuse(ErrBadRequest, "give at most %d ids", MaxLimit)
	}
	return checkText(append([]string{s.Consumer, s.Topic, s.Kind}, s.IDs...)...)
}

// filter looks all the ids up at once, since each lookup scans a table.
func (s Selection) filter() store.Filter {
	return store.Filter{IDs: s.IDs, Seqs: s.Seqs, Consumer: s.Consumer, Topic: s.Topic, Limit: 10 * MaxLimit}
}

func mapped[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, value := range from {
		to[i] = convert(value)
	}
	return to
}

func quote(text string) string { return `"` + telemetry.Printable(text, 600) + `"` }

func quoteShort(text string) string { return `"` + telemetry.Printable(text, 40) + `"` }

// Changed is the result of an action.
type Changed struct {
	Count int64 `json:"count"`
}
