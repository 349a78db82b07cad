package inboxstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// subscriptionSample is how many inbox rows are read for subscriptions that have no record.
const subscriptionSample = 2000

// AppliedEntry is an event that a consumer has handled.
type AppliedEntry struct {
	ID, Consumer, Topic string
	SeenAt              time.Time
}

// SearchApplied returns the newest handled events whose key or id is text.
func SearchApplied(ctx context.Context, s *store.Store, text string, limit int) ([]AppliedEntry, error) {
	var events []string
	err := store.Each(ctx, s, queries.Named("inbox_subscriptions"), func(sub *Subscription) []any { return []any{&sub.Consumer, &sub.Topic} },
		func(sub *Subscription) { events = append(events, sub.Identity(Delivery{ID: text})) }, subscriptionSample)
	if err != nil {
		return nil, err
	}
	return store.Collect(ctx, s, queries.Named("search_applied"), func(e *AppliedEntry) []any {
		return []any{&e.ID, &e.Consumer, &e.Topic, store.TimeColumn(&e.SeenAt)}
	}, hashes(events), KeyHash(text), []byte(text), limit)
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
