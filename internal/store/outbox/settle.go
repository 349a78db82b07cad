package outboxstore

import (
	"context"
	"encoding/json"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// Failure is one failed attempt to send a row.
type Failure struct {
	Ref
	Wait         time.Duration
	Error, Class string
}

// MarkSent records that the broker acknowledged these rows.
func MarkSent(ctx context.Context, s *store.Store, rows []Ref) error {
	_, err := s.Frequent.Write(ctx, queries.Named("mark_sent"), refOperands(rows, store.EarliestNow())...)
	return err
}

// DeleteSent is MarkSent for an outbox that retains nothing.
func DeleteSent(ctx context.Context, s *store.Store, rows []Ref) error {
	_, err := s.Frequent.Write(ctx, queries.Named("delete_sent"), refOperands(rows)...)
	return err
}

// Release ends the leases on these heads, if token still holds them.
func Release(ctx context.Context, s *store.Store, heads []int64, token int64) error {
	_, err := s.Write(ctx, queries.Named("release_heads"), store.List(heads), token)
	return err
}

// MarkFailed counts an attempt against each row, and keeps it from claims for its wait.
func MarkFailed(ctx context.Context, s *store.Store, failures []Failure) error {
	type element struct {
		Seq   int64   `json:"seq"`
		Wait  float64 `json:"wait"`
		Error string  `json:"error"`
		Class string  `json:"class"`
	}
	elements, rows := make([]element, len(failures)), make([]Ref, len(failures))
	for i, f := range failures {
		elements[i], rows[i] = element{f.Seq, f.Wait.Seconds(), s.Storable(f.Error), f.Class}, f.Ref
	}
	text, err := json.Marshal(elements)
	if err == nil {
		_, err = s.Write(ctx, queries.Named("mark_failed"), refOperands(rows, string(text))...)
	}
	return err
}

// WakeTopic ends the backoff of a topic's rows.
func WakeTopic(ctx context.Context, s *store.Store, topic string) error {
	_, err := s.Write(ctx, queries.Named("wake_topic"), topic)
	return err
}

// HasPending reports whether any event has yet to be sent.
func HasPending(ctx context.Context, s *store.Store) (bool, error) {
	_, found, err := store.First(ctx, s, queries.Named("has_pending"), store.Single[int])
	return found, err
}
