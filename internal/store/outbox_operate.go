package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"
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
}

// Bookmark is where a row stands in a list's order. Lists that go by seq need nothing else.
type Bookmark struct {
	Seq, Position       int64
	QueuedAt, SettledAt time.Time
}

// OutboxEntry is an outbox row without its content.
type OutboxEntry struct {
	Seq                                                     int64
	ID, Topic, Key, Type                                    string
	Position                                                int64
	Size, Attempts                                          int
	CreatedAt, SentAt, SkippedAt, ReplayedAt, NextAttemptAt time.Time
	LastError                                               string
}

// Content is what an event carries.
type Content struct {
	Headers map[string]string
	Payload []byte
}

// ListOutbox lists the rows in a state: pending, blocked, sent, skipped or all. No index
// serves the filter, since producers would pay for it on every insert.
func (s *Store) ListOutbox(ctx context.Context, state string, f Filter) ([]OutboxEntry, error) {
	if s.dialect.name() == "postgres" && (!utf8.ValidString(f.Key) || strings.ContainsRune(f.Key, 0)) {
		return nil, nil // its text cannot hold such a key
	}
	args := []any{list(f.IDs), f.Topic, f.Key, f.Limit, list(f.Seqs), f.Error, f.After.Seq}
	switch {
	case state == "pending":
		args = append(args, f.After.Position, exactTime(f.After.QueuedAt))
	case state == "sent":
		args = append(args, f.After.Position, exactTime(f.After.QueuedAt), exactTime(f.After.SettledAt))
	case state == "skipped":
		args = append(args, exactTime(f.After.SettledAt))
	case state == "all" && f.Topic != "" && f.Key != "":
		state, args = "history", append(args, f.After.Position)
	}
	return collect(ctx, s, s.db, "list_outbox_"+state, func(e *OutboxEntry) []any {
		return []any{
			&e.Seq, &e.ID, &e.Topic, &e.Key, &e.Type, &e.Position, &e.Size, timeColumn{&e.CreatedAt}, timeColumn{&e.SentAt},
			timeColumn{&e.SkippedAt}, timeColumn{&e.ReplayedAt}, &e.Attempts, timeColumn{&e.NextAttemptAt}, &e.LastError,
		}
	}, args...)
}

// exactTime is timeArg with the microseconds that only PostgreSQL's times have.
func exactTime(t time.Time) string {
	if t.Nanosecond()%int(time.Millisecond) == 0 {
		return timeArg(t).String
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// OutboxContent reads a row's content.
func (s *Store) OutboxContent(ctx context.Context, seq int64) (Content, error) {
	return s.readContent(ctx, "read_outbox_content", seq, decodeJSONHeaders)
}

func decodeJSONHeaders(data []byte) (headers map[string]string, err error) {
	err = json.Unmarshal(data, &headers)
	return headers, err
}

func (s *Store) readContent(ctx context.Context, query string, seq int64, decode func([]byte) (map[string]string, error)) (Content, error) {
	type stored struct {
		headers, payload []byte
		tombstone        bool
	}
	row, found, err := first(ctx, s, s.db, query, func(r *stored) []any { return []any{&r.headers, &r.tombstone, &r.payload} }, seq)
	if err != nil {
		return Content{}, err
	} else if !found {
		return Content{}, ErrChanged
	}
	headers, err := decode(row.headers)
	return Content{Headers: headers, Payload: restoreEmpty(row.payload, row.tombstone)}, err
}

// RetryOutbox ends these rows' backoff.
func (s *Store) RetryOutbox(ctx context.Context, seqs []int64) (int64, error) {
	return s.write(ctx, "retry_outbox", list(seqs))
}

// RetryAllOutbox ends every backoff, or those of one topic.
func (s *Store) RetryAllOutbox(ctx context.Context, topic string) (int64, error) {
	return s.write(ctx, "retry_outbox_all", topic)
}

// SkipOutbox gives up on all these distinct pending rows, or on none.
func (s *Store) SkipOutbox(ctx context.Context, seqs []int64) error {
	return s.Transact(ctx, TxOptions{Name: "outbox skip"}, func(tx *Tx) error {
		skipped, err := s.exec(ctx, tx, "skip_outbox", list(seqs))
		if err == nil && skipped != int64(len(seqs)) {
			return ErrChanged
		}
		return err
	})
}

// Replay selects sent rows that were created from Since and before Until. Zero fields match all.
type Replay struct {
	Topic, Key   string
	Since, Until time.Time
}

func (r Replay) args() []any {
	since, until := time.Unix(0, 0), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	if !r.Since.IsZero() {
		since = r.Since
	}
	if !r.Until.IsZero() {
		until = r.Until
	}
	return []any{r.Topic, r.Key, timeArg(since), timeArg(until)}
}

// CountReplay counts the rows that Replay would change.
func (s *Store) CountReplay(ctx context.Context, r Replay) (int64, error) {
	count, _, err := first(ctx, s, s.db, "count_replay", single[int64], r.args()...)
	return count, err
}

// Replay makes sent rows pending again, with their ids and positions.
func (s *Store) Replay(ctx context.Context, r Replay) (int64, error) {
	return s.write(ctx, "replay", r.args()...)
}
