package inboxstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// AppliedEntry is an event that a consumer has handled.
type AppliedEntry struct {
	ID, Consumer, Topic string
	SeenAt              time.Time
}

// SearchApplied returns the newest handled events whose key or id is text.
func SearchApplied(ctx context.Context, s *store.Store, text string, limit int) ([]AppliedEntry, error) {
	return store.Collect(ctx, s, queries.Named("search_applied"), func(e *AppliedEntry) []any {
		return []any{&e.ID, &e.Consumer, &e.Topic, store.TimeColumn(&e.SeenAt)}
	}, s.Storable(Delivery{ID: text}.Label()), KeyHash(text), []byte(text), limit)
}

// SearchParked returns the newest parked, queued and skipped events whose key or id is text.
func SearchParked(ctx context.Context, s *store.Store, text string, limit int) ([]ParkedEntry, error) {
	entries, err := store.Collect(ctx, s, queries.Named("search_parked"), func(e *ParkedEntry) []any {
		return []any{
			&e.Seq, &e.eventHash, &e.aggregate, &e.ID, &e.Consumer, &e.Topic, &e.Key, &e.headers, &e.IsHead, &e.Attempts,
			&e.LastError, store.TimeColumn(&e.ParkedAt), store.TimeColumn(&e.TriedAt), store.TimeColumn(&e.SkippedAt),
		}
	}, []byte(text), s.Storable(Delivery{ID: text}.Label()), limit)
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Headers, err = decodeHeaders(entries[i].headers)
	}
	return entries, err
}
