package store

import (
	"context"
	"time"
)

// Delay stores an event that enters the outbox at a time, which is rounded up to a millisecond.
func (tx *Tx) Delay(ctx context.Context, e NewEvent, at time.Time) error {
	return tx.changeOne(ctx, "insert_delayed", e.ID, e.Topic, e.Key, e.Type, e.Headers, blob(e.Payload), timeArg(at.Add(time.Millisecond-1)))
}

// CallOff removes the delayed events that have an id, and reports whether there was any.
func (tx *Tx) CallOff(ctx context.Context, topic, id string) (bool, error) {
	removed, err := tx.store.exec(ctx, tx, "call_off_delayed", topic, id)
	return removed > 0, err
}
