package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// ErrChanged marks an operator's action on an event that moved on meanwhile. Nothing was changed.
var ErrChanged = errors.New("an event has just moved on, so nothing was changed: look again")

// Filter narrows a list. An empty field matches all.
type Filter struct {
	IDs                        []string
	Seqs                       []int64
	Consumer, Topic, Key, Kind string
	Error                      string // a part of the last error
	After                      Bookmark
	Limit                      int
	// OnlyCauses lets a list leave out what does not tell why a row is stuck.
	OnlyCauses bool
}

// ErrorPattern is Error for LIKE with ESCAPE '!', or empty. A # matches any text, so that the error of a group finds its members.
func (f Filter) ErrorPattern() string {
	if f.Error == "" {
		return ""
	}
	return "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_", "#", "%").Replace(f.Error) + "%"
}

// Bookmark is where a row stands in a list's order. Lists that go by seq need nothing else.
type Bookmark struct {
	Seq, Position       int64
	QueuedAt, SettledAt time.Time
}

// Content is what an event carries.
type Content struct {
	Headers map[string]string
	Payload []byte
}

// DecodeJSONHeaders reads headers as the outbox stores them.
func DecodeJSONHeaders(data []byte) (headers map[string]string, err error) {
	err = json.Unmarshal(data, &headers)
	return headers, err
}

// ReadContent runs a query for one event's headers, whether it is a tombstone, and its payload.
func (s *Store) ReadContent(ctx context.Context, q Query, seq int64, decode func([]byte) (map[string]string, error)) (Content, error) {
	type stored struct {
		headers, payload []byte
		tombstone        bool
	}
	row, found, err := First(ctx, s, q, func(r *stored) []any { return []any{&r.headers, &r.tombstone, &r.payload} }, seq)
	if err != nil {
		return Content{}, err
	} else if !found {
		return Content{}, ErrChanged
	}
	headers, err := decode(row.headers)
	return Content{Headers: headers, Payload: RestoreEmpty(row.payload, row.tombstone)}, err
}

// ChangeAll runs a statement whose first parameter is seqs, and undoes it unless it changed each.
func (s *Store) ChangeAll(ctx context.Context, q Query, otherwise error, seqs []int64, args ...any) error {
	return s.Transact(ctx, TxOptions{Name: q.Name}, func(tx *Tx) error {
		changed, err := tx.Exec(ctx, q, append([]any{List(seqs)}, args...)...)
		if err == nil && changed != int64(len(seqs)) {
			return otherwise
		}
		return err
	})
}

const narrowingPlace = "/* narrowing */"

// Narrowed returns the list q with the condition in the file of that name, if there is one, in place of the
// {{narrowing}} in its text. The condition only repeats a part of the list's filter, in the form that an index serves.
// SQLite plans before it knows the arguments, so it uses no index for a filter that may be empty.
func (q Query) Narrowed(name string) Query {
	q.narrowing = name
	return q
}
