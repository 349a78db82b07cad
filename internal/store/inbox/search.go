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
	return collectEntries(ctx, s, queries.Named("search_parked"), []byte(text), s.Storable(Delivery{ID: text}.Label()), limit)
}
