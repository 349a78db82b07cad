package store

import (
	"bytes"
	"context"
	"slices"
	"time"
)

// operatorHold is how long a frozen operator's tool may keep an aggregate's lock.
const operatorHold = 10 * time.Second

// ParkedEntry is a parked, queued or skipped event without its payload.
type ParkedEntry struct {
	Seq                          int64
	ID, Consumer, Topic, Key     string
	Headers                      map[string]string
	IsHead                       bool
	Attempts                     int
	LastError                    string
	ParkedAt, TriedAt, SkippedAt time.Time

	eventHash, aggregate, headers []byte
}

// ListParked lists the events in a state: parked, blocked (the heads only), skipped or all.
func (s *Store) ListParked(ctx context.Context, state string, f Filter) ([]ParkedEntry, error) {
	var key []byte
	if f.Key != "" {
		key = []byte(f.Key)
	}
	entries, err := collect(ctx, s, s.db, "list_parked", func(e *ParkedEntry) []any {
		return []any{
			&e.Seq, &e.eventHash, &e.aggregate, &e.ID, &e.Consumer, &e.Topic, &e.Key, &e.headers, &e.IsHead, &e.Attempts,
			&e.LastError, timeColumn{&e.ParkedAt}, timeColumn{&e.TriedAt}, timeColumn{&e.SkippedAt},
		}
	}, list(f.IDs), f.Consumer, f.Topic, blob(key), state, f.Limit, list(f.Seqs), f.Error, f.After.Seq)
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Headers, err = decodeHeaders(entries[i].headers)
	}
	return entries, err
}

// KnownSubscriptions lists those of which the database has a trace.
func (s *Store) KnownSubscriptions(ctx context.Context) ([]Subscription, error) {
	return collect(ctx, s, s.db, "known_subscriptions", func(sub *Subscription) []any { return []any{&sub.Consumer, &sub.Topic} }, topicSample)
}

// ParkedContent reads an event's content.
func (s *Store) ParkedContent(ctx context.Context, seq int64) (Content, error) {
	return s.readContent(ctx, "read_parked_content", seq, decodeHeaders)
}

// RetryParked makes the queues of these events due, and returns how many queues that is.
func (s *Store) RetryParked(ctx context.Context, seqs []int64) (int64, error) {
	return s.write(ctx, "retry_parked", list(seqs))
}

// RetryAllParked makes every queue due, or those of one consumer or topic.
func (s *Store) RetryAllParked(ctx context.Context, sub Subscription) (int64, error) {
	return s.write(ctx, "retry_parked_all", sub.Consumer, sub.Topic)
}

// SkipParked gives up on all these distinct events, or on none, and lets their successors go.
func (s *Store) SkipParked(ctx context.Context, entries []ParkedEntry) error {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b ParkedEntry) int { return bytes.Compare(a.aggregate, b.aggregate) })
	return s.Transact(ctx, TxOptions{Name: "inbox skip", IdleLimit: operatorHold}, func(tx *Tx) error {
		for _, e := range entries {
			if skipped, err := s.exec(ctx, tx, "skip_parked", e.Seq); err != nil {
				return err
			} else if skipped == 0 {
				return ErrChanged
			}
			if err := tx.advanceQueue(ctx, e.eventHash, e.aggregate, operatorHold); err != nil {
				return err
			}
		}
		return nil
	})
}

// advanceQueue follows an event's leaving its queue. Without the lock it could miss an event that is just joining.
func (tx *Tx) advanceQueue(ctx context.Context, eventHash, aggregate []byte, hold time.Duration) error {
	if err := tx.lockAggregate(ctx, aggregate, hold); err != nil {
		return err
	}
	if _, err := tx.store.exec(ctx, tx, "touch_inbox", eventHash); err != nil {
		return err
	}
	_, err := tx.store.exec(ctx, tx, "promote_parked", aggregate)
	return err
}
