package inboxstore

import (
	"bytes"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/store"
)

// forgetBatch keeps each statement short, so that other consumers go on.
const forgetBatch = 10_000

// ForgetEvents makes a subscription's applied and parked events new to it again.
func ForgetEvents(ctx context.Context, s *store.Store, sub Subscription) error {
	if _, err := s.Write(ctx, queries.Named("forget_parked"), sub.Consumer, sub.Topic); err != nil {
		return err
	}
	if _, err := s.Write(ctx, queries.Named("renew_skipped"), sub.Consumer, sub.Topic, store.EarliestNow()); err != nil {
		return err
	}
	if err := deleteAll(ctx, s, "forget_marks", sub.Consumer, sub.Topic, true); err != nil {
		return err
	}
	return deleteAll(ctx, s, "forget_inbox", sub.Consumer, sub.Topic)
}

// ForgetMarks has a subscription take each aggregate's next event for the first that it sees. Events that wait go on waiting.
func ForgetMarks(ctx context.Context, s *store.Store, sub Subscription) error {
	return deleteAll(ctx, s, "forget_marks", sub.Consumer, sub.Topic, false)
}

// deleteAll repeats a statement whose last parameters are the key to go on from and a limit, and which returns the keys that it deletes.
func deleteAll(ctx context.Context, s *store.Store, name string, args ...any) error {
	for after := []byte{0}; ; {
		deleted, err := store.WriteAndCollect(ctx, s.Pool, queries.Named(name), store.Single[[]byte], slices.Concat(args, []any{after, forgetBatch})...)
		if len(deleted) < forgetBatch {
			return err
		}
		after = slices.MaxFunc(deleted, bytes.Compare)
	}
}
