package outboxstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	searchstore "github.com/millrace/millrace/internal/store/search"
)

// OutboxEntry is an outbox row without its content.
type OutboxEntry struct {
	Seq                                                     int64
	ID, Topic, Key, Type                                    string
	Position                                                int64
	Size, Attempts                                          int
	CreatedAt, SentAt, SkippedAt, ReplayedAt, NextAttemptAt time.Time
	LastError                                               string
}

// ListOutbox lists the rows in a state: pending, blocked, sent, skipped or all. Only the search indexes
// serve ids and keys, and not those of pending rows, since producers would pay for that on every insert.
func ListOutbox(ctx context.Context, s *store.Store, state string, f store.Filter) ([]OutboxEntry, error) {
	if !s.FitsTextColumn(f.Key) {
		return nil, nil // its text cannot hold such a key
	}
	q, args := listQuery(state, f)
	return store.Collect(ctx, s, q, entryColumns, args...)
}

func listQuery(state string, f store.Filter) (store.Query, []any) {
	var narrowing string
	switch {
	case len(f.Seqs) > 0:
		narrowing = "narrow_to_seqs"
	case state == "pending" || state == "blocked":
	case len(f.IDs) > 0:
		narrowing = "narrow_to_ids"
	case f.Key != "":
		narrowing = "narrow_to_key"
	}
	args := []any{store.List(f.IDs), f.Topic, f.Key, f.Limit, store.List(f.Seqs), f.ErrorPattern(), f.After.Seq}
	switch {
	case state == "pending":
		args = append(args, f.After.Position, store.ExactTime(f.After.QueuedAt))
	case state == "sent":
		args = append(args, f.After.Position, store.ExactTime(f.After.QueuedAt), store.ExactTime(f.After.SettledAt))
	case state == "skipped":
		args = append(args, store.ExactTime(f.After.SettledAt))
	case state == "all" && f.Topic != "" && f.Key != "":
		state, args = "history", append(args, f.After.Position)
	}
	return queries.Named("list_outbox_" + state).Narrowed(narrowing), args
}

func entryColumns(e *OutboxEntry) []any {
	return []any{
		&e.Seq, &e.ID, &e.Topic, &e.Key, &e.Type, &e.Position, &e.Size, store.TimeColumn(&e.CreatedAt), store.TimeColumn(&e.SentAt),
		store.TimeColumn(&e.SkippedAt), store.TimeColumn(&e.ReplayedAt), &e.Attempts, store.TimeColumn(&e.NextAttemptAt), &e.LastError,
	}
}

// OutboxContent reads a row's content.
func OutboxContent(ctx context.Context, s *store.Store, seq int64) (store.Content, error) {
	return s.ReadContent(ctx, queries.Named("read_outbox_content"), seq, store.DecodeJSONHeaders)
}

// RetryOutbox ends these rows' backoff.
func RetryOutbox(ctx context.Context, s *store.Store, seqs []int64) (int64, error) {
	return s.Write(ctx, queries.Named("retry_outbox"), store.List(seqs))
}

// RetryAllOutbox ends every backoff, or those of one topic.
func RetryAllOutbox(ctx context.Context, s *store.Store, topic string) (int64, error) {
	return s.Write(ctx, queries.Named("retry_outbox_all"), topic)
}

// SkipOutbox gives up on all these distinct pending rows, or on none.
func SkipOutbox(ctx context.Context, s *store.Store, seqs []int64) error {
	return s.Transact(ctx, store.TxOptions{Name: "outbox skip"}, func(tx *store.Tx) error {
		skipped, err := tx.Exec(ctx, queries.Named("skip_outbox"), store.List(seqs), store.EarliestNow())
		if err == nil && skipped != int64(len(seqs)) {
			return store.ErrChanged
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
	return []any{r.Topic, r.Key, store.TimeArg(since), store.TimeArg(until)}
}

func (r Replay) query(name string) store.Query {
	if r.Key == "" {
		return queries.Named(name)
	}
	return queries.Named(name).Narrowed("narrow_replay_to_key")
}

// CountReplay counts the rows that ReplaySent would change.
func CountReplay(ctx context.Context, s *store.Store, r Replay) (int64, error) {
	count, _, err := store.First(ctx, s, r.query("count_replay"), store.Single[int64], r.args()...)
	return count, err
}

// ReplaySent makes sent rows pending again, with their ids and positions.
func ReplaySent(ctx context.Context, s *store.Store, r Replay) (int64, error) {
	return s.Write(ctx, r.query("replay"), r.args()...)
}

// FoundEvent is a row that a search has found.
type FoundEvent struct {
	OutboxEntry
	Correlation string
}

// SearchOutbox returns the newest rows whose key, id or correlation id is among the clues.
func SearchOutbox(ctx context.Context, s *store.Store, clues searchstore.Clues) ([]FoundEvent, error) {
	return store.Collect(ctx, s, queries.Named("search_outbox"), func(e *FoundEvent) []any {
		return append(entryColumns(&e.OutboxEntry), &e.Correlation)
	}, clues.TextList(s), clues.Limit, clues.StuckFirst)
}
