package millrace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// JSON names a type of event whose payload is a T, as [encoding/json] writes it. Declare it
// once, for the publisher and its consumers:
//
//	var loanOpened = millrace.JSON[LoanOpened]{Topic: "loans", Type: "LoanOpened"}
type JSON[T any] struct {
	// Topic and Type are those of each event.
	Topic, Type string
}

// Publish is [Tx.Publish] of value, with the header "content-type: application/json".
func (j JSON[T]) Publish(ctx context.Context, tx *Tx, key string, value T) error {
	return j.typed().Publish(ctx, tx, key, value)
}

// Event is [Typed.Event], for an event that needs an ID, more headers or a delay. A value that
// cannot be encoded is a [Permanent] error.
func (j JSON[T]) Event(key string, value T) (Event, error) { return j.typed().Event(key, value) }

// Handler adapts fn for [Client.Handle]. Fields that T lacks are ignored. A payload that is
// no T, a tombstone and null included, is a [Permanent] error. So is an event of another
// type: join the handlers of a topic with [ByType].
func (j JSON[T]) Handler(fn func(context.Context, *Tx, Event, T) error) func(context.Context, *Tx, Event) error {
	return j.typed().Handler(fn)
}

func (j JSON[T]) typed() Typed[T] {
	return Typed[T]{Topic: j.Topic, Type: j.Type, Codec: Codec[T]{ContentType: "application/json", Encode: encodeJSON[T], Decode: decodeJSON[T]}}
}

func encodeJSON[T any](value T) ([]byte, error) {
	payload, err := json.Marshal(value)
	if err == nil && string(payload) == "null" {
		err = errors.New("the value is nil")
	}
	return payload, Permanent(err)
}

func decodeJSON[T any](payload []byte) (none T, _ error) {
	var value *T
	if err := json.Unmarshal(payload, &value); err != nil || value == nil {
		return none, Permanent(payloadError(decodeFault(err)))
	}
	return *value, nil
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
