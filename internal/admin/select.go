package admin

import (
	"cmp"
	"encoding/base64"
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

// Match narrows a list, or the groups of errors. An empty field matches all.
type Match struct {
	Key       string `json:"key"`        // an event's aggregate key, or a run's unique key
	KeyBase64 string `json:"key_base64"` // in place of Key, for one that is not text
	Error     string `json:"error"`      // a part of the last error, in any case, with # for any text
	Group     string `json:"group"`      // the id of an ErrorGroup
}

// Query asks for a list. An empty field matches all, and an empty State is the list's first.
type Query struct {
	State, Consumer, Topic, Kind string
	Match
	After string // the cursor of the row before the page
	Limit int
}

// check takes stuck as the state of a group's members.
func (q Query) check(states []string, stuck string) (state string, f store.Filter, err error) {
	if state = cmp.Or(q.State, states[0]); q.Group != "" {
		state = cmp.Or(q.State, stuck)
	}
	key, keyErr := base64.StdEncoding.DecodeString(q.KeyBase64)
	f = store.Filter{
		Consumer: q.Consumer, Topic: q.Topic, Kind: q.Kind, Key: cmp.Or(q.Key, string(key)), Error: q.Error, Limit: cmp.Or(q.Limit, DefaultLimit),
	}
	switch {
	case !slices.Contains(states, state):
		err = refuse(ErrBadRequest, "state must be one of %s", strings.Join(states, ", "))
	case q.Group != "" && state != stuck:
		err = refuse(ErrBadRequest, "a group's members are %s: leave the state out", stuck)
	case f.Limit < 1 || f.Limit > MaxLimit:
		err = refuse(ErrBadRequest, "limit must be from 1 to %d", MaxLimit)
	case keyErr != nil:
		err = refuse(ErrBadRequest, "the key in base64: %s", keyErr)
	case q.Key != "" && q.KeyBase64 != "":
		err = refuse(ErrBadRequest, "give the key as text or in base64, not both")
	case q.After != "":
		f.After, err = parseCursor(state, q.After)
	}
	return state, f, cmp.Or(err, checkText(q.Consumer, q.Topic, q.Kind, q.Error))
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
	// A Group is acted on only if it has Count members, and the Digest if that is given.
	Match
	Count  int64  `json:"count"`
	Digest string `json:"digest"`
	// Plan, if it is given, must still be that of the action's Preview. A DryRun only makes the Preview.
	Plan   string `json:"plan"`
	DryRun bool   `json:"-"`
}

func (s Selection) check(allowAll bool) error {
	switch {
	case s.Match != Match{} || s.Count != 0 || s.Digest != "":
		return refuse(ErrBadRequest, "a key, an error, a count and a digest go with a group")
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
	// Left is how many more were asked for, and Reason says why they were not changed.
	Left   int64  `json:"left,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Note says what the change has cost in order, if anything.
	Note string `json:"note,omitempty"`

	Preview Preview `json:"-"`
}
