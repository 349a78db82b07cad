package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/millrace/millrace"
)

// Contract is one of this package's events.
type Contract interface {
	Route() Route
	About() Fact
	validate() error
}

// Route says who publishes the events of a contract, where to, and what they are called there.
type Route struct{ Service, Topic, Type string }

// Publish adds event to the outbox. It is sent if and only if tx commits. Each type happens once
// to an application, so the two make its ID: published twice, it is still one event to an inbox.
func Publish(ctx context.Context, tx *millrace.Tx, event Contract) error {
	route := event.Route()
	if err := validate(event); err != nil {
		return fmt.Errorf("invalid %s: %w", route.Type, err)
	}
	payload, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("encode %s: %w", route.Type, err)
	}
	return tx.Publish(ctx, millrace.Event{
		ID:      route.Type + ":" + event.About().ApplicationID,
		Topic:   route.Topic,
		Key:     event.About().ApplicationID,
		Type:    route.Type,
		Payload: payload,
		Headers: map[string]string{"content-type": "application/json"},
	})
}

// decode ignores fields that it does not know, so that a producer can be upgraded first.
func decode[E Contract](payload []byte) (event E, err error) {
	if err := json.Unmarshal(payload, &event); err != nil {
		return event, err
	}
	return event, validate(event)
}

func validate(event Contract) error {
	if fact := event.About(); fact.ApplicationID == "" || fact.At.IsZero() {
		return errors.New("application_id and at are required")
	}
	return event.validate()
}
