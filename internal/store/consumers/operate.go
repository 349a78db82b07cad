package consumerstore

import (
	"context"
	"errors"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

var errSteered = errors.New("somebody else has just paused, resumed, reset or removed the consumer: look again")

// PauseSubscription asks every replica to stop.
func PauseSubscription(ctx context.Context, s *store.Store, sub inboxstore.Subscription) error {
	return steer(ctx, s, "pause_subscription", sub.Consumer, sub.Topic)
}

// ResumeSubscription fails while a reset is unfinished.
func ResumeSubscription(ctx context.Context, s *store.Store, sub inboxstore.Subscription) error {
	return steer(ctx, s, "resume_subscription", sub.Consumer, sub.Topic)
}

// RemoveSubscription keeps its positions and inbox, so that it can still come back without repeats.
func RemoveSubscription(ctx context.Context, s *store.Store, sub inboxstore.Subscription) error {
	if err := steer(ctx, s, "remove_subscription", sub.Consumer, sub.Topic); err != nil {
		return err
	}
	return ForgetReplica(ctx, s, sub, "")
}

// MarkReset records that a reset with these flags has begun or, with none, that it has ended.
// It fails unless the subscription is paused.
func MarkReset(ctx context.Context, s *store.Store, sub inboxstore.Subscription, flags string) error {
	return steer(ctx, s, "mark_reset", sub.Consumer, sub.Topic, flags)
}

func steer(ctx context.Context, s *store.Store, name string, args ...any) error {
	changed, err := s.Write(ctx, queries.Named(name), args...)
	if err == nil && changed == 0 {
		return errSteered
	}
	return err
}
