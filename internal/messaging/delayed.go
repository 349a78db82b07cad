package messaging

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/store"
	delayedstore "github.com/millrace/millrace/internal/store/delayed"
)

// PublishAt checks e as PublishEvents does, and stores it apart from the outbox.
func (o Outbox) PublishAt(ctx context.Context, tx *store.Tx, at time.Time, e Event) (id string, err error) {
	if year := at.UTC().Year(); year < 1970 || year > 9998 { // the zero time is a field that was never set
		return "", errors.New("the time must be in the years 1970 to 9998")
	}
	out, err := fromEvent(e)
	if err != nil {
		return "", err
	}
	if err := o.admit(ctx, out); err != nil {
		return "", err
	}
	if err := tx.RequireSchema(ctx); err != nil {
		return "", err
	}
	if err := delayedstore.Delay(ctx, tx, rowOf(out.topic, out.key, out.kind, out.Message), at); err != nil {
		return "", tx.Abort(err)
	}
	return out.UUID, nil
}

// CancelPublish reports whether a delayed event was still waiting.
func CancelPublish(ctx context.Context, tx *store.Tx, topic, id string) (bool, error) {
	if id == "" {
		return false, errors.New("the id is empty")
	} else if err := errors.Join(CheckTopic(topic), checkText("ID", id, maxIDBytes), tx.RequireSchema(ctx)); err != nil {
		return false, err
	}
	return delayedstore.CallOff(ctx, tx, topic, id)
}
