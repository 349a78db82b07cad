package store

import (
	"context"
	"time"
)

// DelayedEntry is a delayed event without its content.
type DelayedEntry struct {
	Seq                  int64
	ID, Topic, Key, Type string
	CreatedAt, DueAt     time.Time
}

func delayedEntryColumns(e *DelayedEntry) []any {
	return []any{&e.Seq, &e.ID, &e.Topic, &e.Key, &e.Type, timeColumn{&e.CreatedAt}, timeColumn{&e.DueAt}}
}

// ListDelayed lists by topic and key, in due order. The bookmark's QueuedAt is a due time.
func (s *Store) ListDelayed(ctx context.Context, f Filter) ([]DelayedEntry, error) {
	if !s.fitsTextColumn(f.Key) {
		return nil, nil
	}
	return collect(ctx, s, s.db, "list_delayed", delayedEntryColumns, f.Topic, f.Key, exactTime(f.After.QueuedAt), f.After.Seq, f.Limit)
}

// FindDelayed returns those that have the filter's ids, seqs and topic. It needs ids or seqs.
func (s *Store) FindDelayed(ctx context.Context, f Filter) ([]DelayedEntry, error) {
	return collect(ctx, s, s.db, "find_delayed", delayedEntryColumns, list(f.IDs), list(f.Seqs), f.Topic)
}

// SearchDelayed returns the newest delayed events whose key or id is text.
func (s *Store) SearchDelayed(ctx context.Context, text string, limit int) ([]DelayedEntry, error) {
	if !s.fitsTextColumn(text) {
		return nil, nil
	}
	return collect(ctx, s, s.db, "search_delayed", delayedEntryColumns, text, limit)
}

// DelayedContent reads a delayed event's content.
func (s *Store) DelayedContent(ctx context.Context, seq int64) (Content, error) {
	return s.readContent(ctx, "read_delayed_content", seq, decodeJSONHeaders)
}

// DropDelayed cancels all these distinct delayed events, or none and fails with ErrChanged.
func (s *Store) DropDelayed(ctx context.Context, seqs []int64) error {
	return s.changeAll(ctx, "drop_delayed", ErrChanged, seqs)
}
