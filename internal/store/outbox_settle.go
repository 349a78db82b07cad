package store

import (
	"context"
	"encoding/json"
	"time"
)

// Failure is one failed attempt to send a row.
type Failure struct {
	Seq          int64
	Wait         time.Duration
	Error, Class string
}

// MarkSent records that the broker acknowledged these rows.
func (s *Store) MarkSent(ctx context.Context, seqs []int64) error {
	_, err := s.writeOn(ctx, s.forwarding, "mark_sent", list(seqs))
	return err
}

// DeleteSent is MarkSent for an outbox that retains nothing.
func (s *Store) DeleteSent(ctx context.Context, seqs []int64) error {
	_, err := s.writeOn(ctx, s.forwarding, "delete_sent", list(seqs))
	return err
}

// Release ends the leases on these heads, if token still holds them.
func (s *Store) Release(ctx context.Context, heads []int64, token int64) error {
	_, err := s.write(ctx, "release_heads", list(heads), token)
	return err
}

// MarkFailed counts an attempt against each row, and keeps it from claims for its wait.
func (s *Store) MarkFailed(ctx context.Context, failures []Failure) error {
	type element struct {
		Seq   int64   `json:"seq"`
		Wait  float64 `json:"wait"`
		Error string  `json:"error"`
		Class string  `json:"class"`
	}
	elements, seqs := make([]element, len(failures)), make([]int64, len(failures))
	for i, f := range failures {
		elements[i], seqs[i] = element{f.Seq, f.Wait.Seconds(), s.storable(f.Error), f.Class}, f.Seq
	}
	text, err := json.Marshal(elements)
	if err == nil {
		_, err = s.write(ctx, "mark_failed", string(text), list(seqs))
	}
	return err
}

// WakeTopic ends the backoff of a topic's rows.
func (s *Store) WakeTopic(ctx context.Context, topic string) error {
	_, err := s.write(ctx, "wake_topic", topic)
	return err
}
