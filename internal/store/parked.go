package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Parked is the first event in an aggregate's queue.
type Parked struct {
	Delivery
	Attempts  int
	seq       int64
	eventHash []byte
	aggregate Aggregate
}

// header is stored as bytes, because JSON strings would change what is not UTF-8.
type header struct {
	Name  []byte `json:"name"`
	Value []byte `json:"value"`
}

func encodeHeaders(headers map[string]string) ([]byte, error) {
	pairs := make([]header, 0, len(headers))
	for name, value := range headers {
		pairs = append(pairs, header{[]byte(name), []byte(value)})
	}
	return json.Marshal(pairs)
}

func decodeHeaders(data []byte) (map[string]string, error) {
	var pairs []header
	if err := json.Unmarshal(data, &pairs); err != nil {
		return nil, fmt.Errorf("a parked event's headers: %w", err)
	}
	headers := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		headers[string(pair.Name)] = string(pair.Value)
	}
	return headers, nil
}

// Park makes d, which EnterInbox found Fresh, the head of its aggregate's queue.
func (tx *Tx) Park(ctx context.Context, sub Subscription, d Delivery, attempts int, lastError string) error {
	headers, err := encodeHeaders(d.Headers)
	if err != nil {
		return err
	}
	return tx.changeOne(ctx, "park", sub.eventHash(d), []byte(sub.aggregate(d)), sub.Consumer, sub.Topic,
		tx.store.storable(d.Label()), append([]byte{}, d.ID...), append([]byte{}, d.Key...), headers, blob(d.Payload),
		attempts > 0, attempts, tx.store.storable(lastError))
}

// Queue puts d, which EnterInbox found Behind, at the end of its aggregate's queue.
func (tx *Tx) Queue(ctx context.Context, sub Subscription, d Delivery) error {
	return tx.Park(ctx, sub, d, 0, "")
}

// DueAggregates lists up to limit aggregates whose first parked event should be tried. An
// interval of 0 leaves those that have failed to an operator.
func (s *Store) DueAggregates(ctx context.Context, sub Subscription, interval time.Duration, limit int) ([]Aggregate, error) {
	return collect(ctx, s, s.db, "due_parked", func(a *Aggregate) []any { return []any{(*[]byte)(a)} },
		sub.Consumer, sub.Topic, interval.Seconds(), limit)
}

// TakeParked locks and returns the aggregate's first event, if that is due and in nobody's hands.
// It leaves the aggregate's own lock to Unpark, so that live events can queue meanwhile.
func (tx *Tx) TakeParked(ctx context.Context, aggregate Aggregate, interval, hold time.Duration) (Parked, bool, error) {
	if _, err := tx.store.exec(ctx, tx, "limit_idling", hold.Milliseconds()); err != nil {
		return Parked{}, false, err
	}
	type stored struct {
		Parked
		headers   []byte
		tombstone bool
	}
	row, due, err := first(ctx, tx.store, tx, "read_due_head", func(r *stored) []any {
		return []any{&r.seq, &r.eventHash, &r.ID, &r.Key, &r.headers, &r.tombstone, &r.Payload, &r.Attempts}
	}, []byte(aggregate), interval.Seconds())
	if !due {
		return Parked{}, false, err
	}
	row.aggregate, row.Payload = aggregate, restoreEmpty(row.Payload, row.tombstone)
	row.Headers, err = decodeHeaders(row.headers)
	return row.Parked, err == nil, err
}

// Unpark removes p, which has taken effect in tx, and makes its successor due.
func (tx *Tx) Unpark(ctx context.Context, p Parked, hold time.Duration) error {
	if err := tx.changeOne(ctx, "delete_parked", p.seq); err != nil {
		return err
	}
	return tx.advanceQueue(ctx, p.eventHash, p.aggregate, hold)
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

// FailParked counts a failed attempt against p. Unless it is to rest, p stays due.
func (s *Store) FailParked(ctx context.Context, p Parked, lastError string, rest bool) error {
	_, err := s.write(ctx, "fail_parked", p.seq, s.storable(lastError), rest)
	return err
}
