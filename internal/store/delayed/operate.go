package delayedstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

// DelayedEntry is a delayed event without its content.
type DelayedEntry struct {
	Seq                  int64
	ID, Topic, Key, Type string
	CreatedAt, DueAt     time.Time
}

func delayedEntryColumns(e *DelayedEntry) []any {
	return []any{&e.Seq, &e.ID, &e.Topic, &e.Key, &e.Type, store.TimeColumn(&e.CreatedAt), store.TimeColumn(&e.DueAt)}
}

// ListDelayed lists by topic and key, in due order. The bookmark's QueuedAt is a due time.
func ListDelayed(ctx context.Context, s *store.Store, f store.Filter) ([]DelayedEntry, error) {
	if !s.FitsTextColumn(f.Key) {
		return nil, nil
	}
	return store.Collect(ctx, s, queries.Named("list_delayed"), delayedEntryColumns, f.Topic, f.Key, store.ExactTime(f.After.QueuedAt), f.After.Seq, f.Limit)
}

// FindDelayed returns those that have the filter's ids, seqs and topic. It needs ids or seqs.
func FindDelayed(ctx context.Context, s *store.Store, f store.Filter) ([]DelayedEntry, error) {
	return store.Collect(ctx, s, queries.Named("find_delayed"), delayedEntryColumns, store.List(f.IDs), store.List(f.Seqs), f.Topic)
}

// FoundEvent is a row that a search has found.
type FoundEvent struct {
	DelayedEntry
	Correlation string
}

// SearchDelayed returns the newest rows whose key, id or correlation id is among the clues.
func SearchDelayed(ctx context.Context, s *store.Store, clues searchstore.Clues) ([]FoundEvent, error) {
	return store.Collect(ctx, s, queries.Named("search_delayed"), func(e *FoundEvent) []any {
		return append(delayedEntryColumns(&e.DelayedEntry), &e.Correlation)
	}, clues.TextList(s), clues.Limit)
}

// DelayedContent reads a delayed event's content.
func DelayedContent(ctx context.Context, s *store.Store, seq int64) (store.Content, error) {
	return s.ReadContent(ctx, queries.Named("read_delayed_content"), seq, store.DecodeJSONHeaders)
}

// DropDelayed cancels all these distinct delayed events, or none and fails with ErrChanged.
func DropDelayed(ctx context.Context, s *store.Store, seqs []int64) error {
	return s.ChangeAll(ctx, queries.Named("drop_delayed"), store.ErrChanged, seqs)
}
