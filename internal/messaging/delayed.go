package messaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/components/delay"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/store"
	delayedstore "github.com/millrace/millrace/internal/store/delayed"
)

// PublishAt checks e as PublishEvents does, and stores it apart from the outbox.
func (o Outbox) PublishAt(ctx context.Context, tx *store.Tx, at time.Time, e Event) (id string, err error) {
	if err := checkDue(at); err != nil {
		return "", err
	}
	out, err := fromEvent(e)
	if out.due = at; err == nil {
		err = o.admit(ctx, out)
	}
	if err == nil {
		err = write(ctx, tx, []outgoing{out})
	}
	if err != nil {
		return "", err
	}
	return out.UUID, nil
}

func checkDue(at time.Time) error {
	if year := at.UTC().Year(); year < 1970 || year > 9998 { // the zero time is a field that was never set
		return errors.New("the time must be in the years 1970 to 9998")
	}
	return nil
}

// dueTime reads Watermill's delay metadata. It is zero for a time that has passed, so that a message
// which only carries another's metadata keeps its place in the order.
func dueTime(metadata message.Metadata, now time.Time) (time.Time, error) {
	until, length := metadata[delay.DelayedUntilKey], metadata[delay.DelayedForKey]
	if until == "" {
		return time.Time{}, nil
	}
	due, err := time.Parse(time.RFC3339, until)
	if err != nil {
		return time.Time{}, fmt.Errorf("the metadata %s is no RFC 3339 time: set it with delay.Message", delay.DelayedUntilKey)
	}
	// Watermill cuts the time down to a whole second. The length of the delay shows how much of that may be owed.
	// A delay of a second or more that was just set cannot have passed.
	if wait, err := time.ParseDuration(length); err == nil && (wait < time.Second || due.After(now)) {
		due = due.Add(min(max(0, now.Add(wait).Sub(due)), time.Second))
	}
	if !due.After(now) {
		return time.Time{}, nil
	}
	return due, checkDue(due)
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
