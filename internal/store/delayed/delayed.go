package delayedstore

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// Delay stores an event that enters the outbox at a time, which is rounded up to a millisecond.
func Delay(ctx context.Context, tx *store.Tx, e outboxstore.NewEvent, at time.Time) error {
	return tx.Change(ctx, 1, queries.Named("insert_delayed"), e.ID, e.Topic, e.Key, e.Type, e.Headers, store.Blob(e.Payload), store.TimeArg(at.Add(time.Millisecond-1)))
}

// CallOff removes the delayed events that have an id, and reports whether there was any.
func CallOff(ctx context.Context, tx *store.Tx, topic, id string) (bool, error) {
	removed, err := tx.Exec(ctx, queries.Named("call_off_delayed"), topic, id)
	return removed > 0, err
}
