package millrace

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
)

// Event is something that happened. Those with one Key in one Topic are an aggregate, and
// take effect in commit order. An event with no Key has no order.
type Event struct {
	// Topic and Type are required. An empty ID is generated, and consumers take equal IDs in a
	// topic for one event. All are UTF-8: ID and Type up to 255 bytes, and Key up to 1,024.
	ID, Topic, Key, Type string
	// Payload is sent byte for byte. Nil is a tombstone; empty is not.
	Payload []byte
	// Headers are UTF-8. Millrace's own are added on sending and left out on delivery.
	Headers map[string]string
	// Position is set on delivery. It rises from 1 in each aggregate, and may have gaps.
	Position int64
}

// Publish adds events to the outbox; they are sent only if tx commits. A crash can send one
// twice under the same ID, and the inbox absorbs the repeat. If any event is invalid, none
// is added. Other transactions that publish to the same aggregates wait until tx ends.
//
// In a handler or a failure hook, an empty ID is derived from the event or the run at hand, from the new
// event's Topic, Key and Type, and from how many such came before it. So consumers see no repeat if a restore
// of the database has that work done again, provided that such events come in the same order each time.
// In a command, a run and [Client.HandleBatch] it is random.
func (tx *Tx) Publish(ctx context.Context, events ...Event) error {
	batch := make([]messaging.Event, len(events))
	for i, e := range events {
		batch[i] = messaging.Event(e)
	}
	return tx.publish(ctx, func(outbox messaging.Outbox) error { return outbox.PublishEvents(ctx, tx.inner, batch) })
}

// publish has insert write to the outbox, and wakes the forwarder after the commit.
func (tx *Tx) publish(ctx context.Context, insert func(messaging.Outbox) error) error {
	if err := tx.checkFenced(ctx); err != nil {
		return err
	}
	c := tx.client
	if err := insert(tx.outbox()); err != nil {
		return fmt.Errorf("millrace: publish: %w", err)
	}
	tx.inner.AfterCommit(func(context.Context) { c.wakeups.Committed(store.Events) })
	return nil
}

func (tx *Tx) outbox() messaging.Outbox {
	cfg := &tx.client.cfg
	return messaging.Outbox{Service: cfg.Service, MaxMessageBytes: cfg.Kafka.MaxMessageBytes, Cause: tx.cause}
}
