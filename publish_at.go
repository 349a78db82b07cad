package millrace

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/messaging"
)

// PublishAt publishes e when the database's clock reaches at, if tx commits, and returns its ID. It checks
// e now, as [Tx.Publish] does. Until it is due the event holds nothing up. It then enters the outbox exactly
// once, as its aggregate's next event. An aggregate's delayed events do so in the order of their times.
//
// A forwarder moves it, normally within a second.
func (tx *Tx) PublishAt(ctx context.Context, at time.Time, e Event) (id string, err error) {
	if err := tx.checkFenced(ctx); err != nil {
		return "", err
	}
	if id, err = tx.outbox().PublishAt(ctx, tx.inner, at, messaging.Event(e)); err != nil {
		return "", fmt.Errorf("millrace: publish: %w", err)
	}
	return id, nil
}

// CancelPublish calls off an event of [Tx.PublishAt]. If it reports true and tx commits, the event is never
// sent. It reports false if the event has entered the outbox, was called off before, or never existed.
// So a handler of a deadline must still check that it matters.
func (tx *Tx) CancelPublish(ctx context.Context, topic, id string) (cancelled bool, err error) {
	if err := tx.checkFenced(ctx); err != nil {
		return false, err
	}
	if cancelled, err = messaging.CancelPublish(ctx, tx.inner, topic, id); err != nil {
		return false, fmt.Errorf("millrace: cancel a delayed event: %w", err)
	}
	return cancelled, nil
}
