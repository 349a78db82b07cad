package inboxstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

// AppliedEntry is an event that a consumer has handled.
type AppliedEntry struct {
	ID, Consumer, Topic string
	SeenAt              time.Time
	KeyHash             []byte
}

// CluesOf looks for texts, also where only the hash of a key is kept.
func CluesOf(limit int, texts ...string) searchstore.Clues {
	clues := searchstore.Clues{Texts: texts, Limit: limit}
	for _, text := range texts {
		clues.KeyHashes = append(clues.KeyHashes, KeyHash(text))
	}
	return clues
}

// SearchApplied returns the newest handled events whose key or id is among the clues.
func SearchApplied(ctx context.Context, s *store.Store, clues searchstore.Clues) ([]AppliedEntry, error) {
	return store.Collect(ctx, s, queries.Named("search_applied"), func(e *AppliedEntry) []any {
		return []any{&e.ID, &e.Consumer, &e.Topic, store.TimeColumn(&e.SeenAt), &e.KeyHash}
	}, labelList(s, clues.Texts), searchstore.HexList(clues.KeyHashes), clues.Limit)
}

// SearchParked returns the newest parked, queued and skipped events whose key or id is among the clues.
func SearchParked(ctx context.Context, s *store.Store, clues searchstore.Clues) ([]ParkedEntry, error) {
	return collectEntries(ctx, s, queries.Named("search_parked"), searchstore.HexList(clues.Texts), labelList(s, clues.Texts), clues.Limit, clues.StuckFirst)
}

func labelList(s *store.Store, ids []string) string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = s.Storable(Delivery{ID: id}.Label())
	}
	return store.List(labels)
}
