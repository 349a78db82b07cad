package store

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"
)

// subscriptionSample is how many inbox rows are read for subscriptions that have no record.
const subscriptionSample = 2000

// AppliedEntry is an event that a consumer has handled.
type AppliedEntry struct {
	ID, Consumer, Topic string
	SeenAt              time.Time
}

// SearchOutbox returns the newest rows whose key or id is text.
func (s *Store) SearchOutbox(ctx context.Context, text string, limit int) ([]OutboxEntry, error) {
	if !s.fitsTextColumn(text) {
		return nil, nil
	}
	return collect(ctx, s, s.db, "search_outbox", func(e *OutboxEntry) []any {
		return []any{
			&e.Seq, &e.ID, &e.Topic, &e.Key, &e.Type, &e.Position, &e.Size, timeColumn{&e.CreatedAt}, timeColumn{&e.SentAt},
			timeColumn{&e.SkippedAt}, timeColumn{&e.ReplayedAt}, &e.Attempts, timeColumn{&e.NextAttemptAt}, &e.LastError,
		}
	}, text, limit)
}

// SearchApplied returns the newest handled events whose key or id is text.
func (s *Store) SearchApplied(ctx context.Context, text string, limit int) ([]AppliedEntry, error) {
	var events []string
	err := each(ctx, s, s.db, "inbox_subscriptions", func(sub *Subscription) []any { return []any{&sub.Consumer, &sub.Topic} },
		func(sub *Subscription) { events = append(events, sub.Identity(Delivery{ID: text})) }, subscriptionSample)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s, s.db, "search_applied", func(e *AppliedEntry) []any {
		return []any{&e.ID, &e.Consumer, &e.Topic, timeColumn{&e.SeenAt}}
	}, hashes(events), keyHash(text), []byte(text), limit)
}

// SearchParked returns the newest parked, queued and skipped events whose key or id is text.
func (s *Store) SearchParked(ctx context.Context, text string, limit int) ([]ParkedEntry, error) {
	entries, err := collect(ctx, s, s.db, "search_parked", func(e *ParkedEntry) []any {
		return []any{
			&e.Seq, &e.eventHash, &e.aggregate, &e.ID, &e.Consumer, &e.Topic, &e.Key, &e.headers, &e.IsHead, &e.Attempts,
			&e.LastError, timeColumn{&e.ParkedAt}, timeColumn{&e.TriedAt}, timeColumn{&e.SkippedAt},
		}
	}, []byte(text), s.storable(Delivery{ID: text}.Label()), limit)
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Headers, err = decodeHeaders(entries[i].headers)
	}
	return entries, err
}

// SearchRuns returns the newest runs whose id or unique key is text.
func (s *Store) SearchRuns(ctx context.Context, text string, limit int) ([]RunEntry, error) {
	if !s.fitsTextColumn(text) {
		return nil, nil
	}
	return collect(ctx, s, s.db, "search_runs", runColumns, text, limit)
}

// fitsTextColumn is false of what PostgreSQL would refuse even to compare. SQLite's text is any bytes.
func (s *Store) fitsTextColumn(text string) bool {
	return s.dialect.name() == sqliteName || utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}
