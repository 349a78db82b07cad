package inboxstore

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// Salt goes into the ids of what a subscription's handler publishes and enqueues. It is empty until its events are forgotten.
func Salt(ctx context.Context, tx *store.Tx, sub Subscription) (string, error) {
	salt, _, err := store.First(ctx, tx, queries.Named("read_salt"), store.Single[string], sub.Consumer, sub.Topic)
	return salt, err
}
