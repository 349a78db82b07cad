package millrace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// JSON names a type of event whose payload is a T, as [encoding/json] writes it. Declare it
// once, for the publisher and its consumers:
//
//	var loanOpened = millrace.JSON[LoanOpened]{Topic: "loans", Type: "LoanOpened"}
type JSON[T any] struct{ Topic, Type string }

// Publish is [Tx.Publish] of value, with the header "content-type: application/json".
func (j JSON[T]) Publish(ctx context.Context, tx *Tx, key string, value T) error {
	payload, err := json.Marshal(value)
	if err == nil && string(payload) == "null" {
		err = errors.New("the value is nil")
	}
	if err != nil {
		return Permanent(fmt.Errorf("millrace: publish %s: %w", j.Type, err))
	}
	return tx.Publish(ctx, Event{
		Topic: j.Topic, Key: key, Type: j.Type, Payload: payload,
		Headers: map[string]string{"content-type": "application/json"},
	})
}

// Handler adapts fn for [Client.Handle]. Fields that T lacks are ignored. A payload that is
// no T, a tombstone and null included, is a [Permanent] error. So is an event of another
// type: join the handlers of a topic with [ByType].
func (j JSON[T]) Handler(fn func(context.Context, *Tx, Event, T) error) func(context.Context, *Tx, Event) error {
	if fn == nil {
		return nil // for Handle to refuse
	}
	return func(ctx context.Context, tx *Tx, e Event) error {
		if e.Type != j.Type {
			return Permanent(unknownTypeError(e.Type))
		}
		var value *T
		if err := json.Unmarshal(e.Payload, &value); err != nil || value == nil {
			return Permanent(fmt.Errorf("millrace: the payload of %s is no %s: %s", j.Type, reflect.TypeFor[T](), decodeFault(err)))
		}
		return fn(ctx, tx, e, *value)
	}
}

// decodeFault says what is wrong without err's text, which quotes the payload and would be logged.
func decodeFault(err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("invalid JSON at byte %d", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("the field %q does not fit %s", mismatch.Field, mismatch.Type)
	}
	if err == nil {
		return "it is null"
	}
	return fmt.Sprintf("a type's own decoder refused it with a %T", err)
}

// ByType joins handlers from [JSON.Handler] into one, so that an aggregate's events keep their
// order whatever their types. The first that takes an event's type gets it. An event that
// none takes is parked until a later build knows it; to drop or handle such events instead,
// end the list with a plain function, which takes every type.
func ByType(handlers ...func(context.Context, *Tx, Event) error) func(context.Context, *Tx, Event) error {
	for _, handler := range handlers {
		if handler == nil {
			return nil // for Handle to refuse
		}
	}
	return func(ctx context.Context, tx *Tx, e Event) error {
		unknown := unknownTypeError(e.Type)
		for _, handler := range handlers {
			if err := handler(ctx, tx, e); !errors.Is(err, unknown) {
				return err
			}
		}
		return Permanent(unknown)
	}
}

type unknownTypeError string

func (e unknownTypeError) Error() string {
	return fmt.Sprintf("millrace: no handler takes the event type %q: add one to ByType", string(e))
}
