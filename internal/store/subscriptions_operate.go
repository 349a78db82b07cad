package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
)

var errSteered = errors.New("somebody else has just paused, resumed, reset or removed the consumer: look again")

// ParkedPlace sums up a subscription's parked events of one partition.
type ParkedPlace struct {
	Partition     int32 // -1 for the events whose record is unknown
	Lowest, Count int64
	// LogReplaced says that some were parked before the topic was made again or cut short.
	LogReplaced bool
}

// PauseSubscription asks every replica to stop.
func (s *Store) PauseSubscription(ctx context.Context, sub Subscription) error {
	return s.steer(ctx, "pause_subscription", sub.Consumer, sub.Topic)
}

// ResumeSubscription fails while a reset is unfinished.
func (s *Store) ResumeSubscription(ctx context.Context, sub Subscription) error {
	return s.steer(ctx, "resume_subscription", sub.Consumer, sub.Topic)
}

// RemoveSubscription keeps its positions and inbox, so that it can still come back without repeats.
func (s *Store) RemoveSubscription(ctx context.Context, sub Subscription) error {
	if err := s.steer(ctx, "remove_subscription", sub.Consumer, sub.Topic); err != nil {
		return err
	}
	return s.ForgetReplica(ctx, sub, "")
}

// MarkReset records that a reset with these flags has begun or, with none, that it has ended.
// It fails unless the subscription is paused.
func (s *Store) MarkReset(ctx context.Context, sub Subscription, flags string) error {
	return s.steer(ctx, "mark_reset", sub.Consumer, sub.Topic, flags)
}

func (s *Store) steer(ctx context.Context, name string, args ...any) error {
	changed, err := s.write(ctx, name, args...)
	if err == nil && changed == 0 {
		return errSteered
	}
	return err
}

// ParkedPlaces says where in Kafka a subscription's parked events came from.
func (s *Store) ParkedPlaces(ctx context.Context, sub Subscription) ([]ParkedPlace, error) {
	return collect(ctx, s, s.db, "parked_places", func(p *ParkedPlace) []any {
		return []any{&p.Partition, &p.Lowest, &p.Count, &p.LogReplaced}
	}, sub.Consumer, sub.Topic)
}

// CountApplied counts the events that a subscription remembers having applied. It reads the whole inbox.
func (s *Store) CountApplied(ctx context.Context, sub Subscription) (int64, error) {
	count, _, err := first(ctx, s, s.db, "count_inbox", single[int64], sub.Consumer, sub.Topic)
	return count, err
}

// ForgetEvents makes a subscription's applied and parked events new to it again. It deletes a 256th
// of the inbox at a time, so that other consumers go on.
func (s *Store) ForgetEvents(ctx context.Context, sub Subscription) error {
	_, err := s.write(ctx, "forget_parked", sub.Consumer, sub.Topic)
	if err == nil {
		_, err = s.write(ctx, "renew_skipped", sub.Consumer, sub.Topic)
	}
	for slice := 0; slice < 256 && err == nil; slice++ {
		lowest := []byte{byte(slice)}
		highest := append(bytes.Clone(lowest), bytes.Repeat([]byte{0xff}, sha256.Size)...)
		_, err = s.write(ctx, "forget_inbox", sub.Consumer, sub.Topic, lowest, highest)
	}
	return err
}
