package inboxstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// OperatorHold is how long a frozen operator's tool may keep an aggregate's lock.
const OperatorHold = 10 * time.Second

// TopicSample bounds each of the reads that look for topics.
const TopicSample = 20_000

// ParkedEntry is a parked, queued or skipped event without its payload.
type ParkedEntry struct {
	Seq                          int64
	ID, Consumer, Topic, Key     string
	Headers                      map[string]string
	IsHead                       bool
	Attempts                     int
	LastError                    string
	ParkedAt, TriedAt, SkippedAt time.Time
	// Hold is empty unless the check of order keeps it. If it is the head behind a gap, the positions
	// after Reached and up to Follows are missing.
	Hold             Hold
	Reached, Follows int64

	eventHash, aggregate, headers []byte
}

// ListParked lists the events in a state: parked, blocked (the heads only), waiting, late, skipped or all.
func ListParked(ctx context.Context, s *store.Store, state string, f store.Filter) ([]ParkedEntry, error) {
	var key []byte
	if f.Key != "" {
		key = []byte(f.Key)
	}
	q := queries.Named("list_parked")
	if len(f.Seqs) > 0 {
		q = q.Narrowed("narrow_to_seqs")
	}
	return readEntries(ctx, s, q, f.OnlyCauses,
		store.List(f.IDs), f.Consumer, f.Topic, store.Blob(key), state, f.Limit, store.List(f.Seqs), f.ErrorPattern(), f.After.Seq)
}

func collectEntries(ctx context.Context, s *store.Store, q store.Query, args ...any) ([]ParkedEntry, error) {
	return readEntries(ctx, s, q, false, args...)
}

// readEntries with onlyCauses decodes only the headers of held events, whose producer is a part of their cause.
func readEntries(ctx context.Context, s *store.Store, q store.Query, onlyCauses bool, args ...any) ([]ParkedEntry, error) {
	entries, err := store.Collect(ctx, s, q, func(e *ParkedEntry) []any {
		return []any{
			&e.Seq, &e.eventHash, &e.aggregate, &e.ID, &e.Consumer, &e.Topic, &e.Key, &e.headers, &e.IsHead, &e.Attempts,
			&e.LastError, store.TimeColumn(&e.ParkedAt), store.TimeColumn(&e.TriedAt), store.TimeColumn(&e.SkippedAt), &e.Hold, &e.Reached, &e.Follows,
		}
	}, args...)
	for i := 0; i < len(entries) && err == nil; i++ {
		if e := &entries[i]; !onlyCauses || e.Hold != "" {
			e.Headers, err = decodeHeaders(e.headers)
		}
	}
	return entries, err
}

// KnownSubscriptions lists those of which the database has a trace.
func KnownSubscriptions(ctx context.Context, s *store.Store) ([]Subscription, error) {
	return store.Collect(ctx, s, queries.Named("known_subscriptions"), func(sub *Subscription) []any { return []any{&sub.Consumer, &sub.Topic} }, TopicSample)
}

// ParkedContent reads an event's content.
func ParkedContent(ctx context.Context, s *store.Store, seq int64) (store.Content, error) {
	return s.ReadContent(ctx, queries.Named("read_parked_content"), seq, decodeHeaders)
}

// RetryParked makes the queues of these events due, and returns how many queues that is. It accepts the gap before a waiting one.
func RetryParked(ctx context.Context, s *store.Store, seqs []int64) (int64, error) {
	due, err := s.Write(ctx, queries.Named("retry_parked"), store.List(seqs))
	if err != nil || len(seqs) == 0 {
		return 0, err
	}
	held, err := letGo(ctx, s, seqs, Subscription{}, 0)
	return due + held, err
}

// RetryAllParked makes every failed event due, or those of one consumer or topic. It is the routine step after
// mending a handler, so it accepts no gap and applies no late event.
func RetryAllParked(ctx context.Context, s *store.Store, sub Subscription) (int64, error) {
	return s.Write(ctx, queries.Named("retry_parked_all"), sub.Consumer, sub.Topic)
}

// SkipParked gives up on all these distinct events, or on none, and lets their successors go.
func SkipParked(ctx context.Context, s *store.Store, entries []ParkedEntry) error {
	entries = slices.Clone(entries)
	// A waiting head goes last, since its skip moves those behind it.
	slices.SortFunc(entries, func(a, b ParkedEntry) int {
		return cmp.Or(bytes.Compare(a.lock(), b.lock()), cmp.Compare(b.Follows, a.Follows))
	})
	return s.Transact(ctx, store.TxOptions{Name: "inbox skip", IdleLimit: OperatorHold}, func(tx *store.Tx) (err error) {
		for i := 0; i < len(entries) && err == nil; i++ {
			if e := entries[i]; e.Hold != "" {
				err = skipHeld(ctx, tx, e)
			} else if err = markSkipped(ctx, tx, e); err == nil {
				err = advanceQueue(ctx, tx, e.aggregate)
			}
		}
		return err
	})
}

// lock is the aggregate whose lock an action on e takes.
func (e ParkedEntry) lock() Aggregate {
	if e.Hold == "" {
		return e.aggregate
	}
	return Subscription{Consumer: e.Consumer, Topic: e.Topic}.aggregate(Delivery{Key: e.Key})
}

func markSkipped(ctx context.Context, tx *store.Tx, e ParkedEntry) error {
	if skipped, err := tx.Exec(ctx, queries.Named("skip_parked"), e.Seq, store.EarliestNow()); err != nil || skipped == 0 {
		return cmp.Or(err, store.ErrChanged)
	}
	_, err := tx.Exec(ctx, queries.Named("touch_inbox"), e.eventHash, store.EarliestNow())
	return err
}

// advanceQueue follows an event's leaving its queue. Without the lock it could miss an event that is just joining.
func advanceQueue(ctx context.Context, tx *store.Tx, aggregate Aggregate) error {
	if err := lockAggregate(ctx, tx, aggregate, OperatorHold); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, queries.Named("promote_parked"), []byte(aggregate))
	return err
}

// ParkedPlace sums up a subscription's parked events of one partition.
type ParkedPlace struct {
	Partition     int32 // -1 for the events whose record is unknown
	Lowest, Count int64
	// LogReplaced says that some were parked before the topic was made again or cut short.
	LogReplaced bool
}

// ParkedPlaces says where in Kafka a subscription's parked events came from.
func ParkedPlaces(ctx context.Context, s *store.Store, sub Subscription) ([]ParkedPlace, error) {
	return store.Collect(ctx, s, queries.Named("parked_places"), func(p *ParkedPlace) []any {
		return []any{&p.Partition, &p.Lowest, &p.Count, &p.LogReplaced}
	}, sub.Consumer, sub.Topic)
}

// CountApplied counts the events that a subscription remembers having applied. It reads the whole inbox.
func CountApplied(ctx context.Context, s *store.Store, sub Subscription) (int64, error) {
	count, _, err := store.First(ctx, s, queries.Named("count_inbox"), store.Single[int64], sub.Consumer, sub.Topic)
	return count, err
}
