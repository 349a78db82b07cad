package millrace

import (
	"context"
	"errors"
	"fmt"
	"reflect"
)

// Codec turns values into payloads, and back. Its errors are retried, since a schema registry can be down.
// Mark those that no retry can mend as [Permanent].
type Codec[T any] struct {
	// ContentType, unless it is empty, is sent as the header "content-type".
	ContentType string
	// Encode returns the payload of a value. Only a publisher needs it.
	Encode func(T) ([]byte, error)
	// Decode returns the value of a payload. Only a consumer needs it.
	Decode func([]byte) (T, error)
}

// Typed names a type of event whose payload is a T, in a codec of your own. Declare it once, for the
// publisher and its consumers. [JSON] is the same with encoding/json.
type Typed[T any] struct {
	// Topic and Type are those of each event.
	Topic, Type string
	// Codec writes and reads the payloads.
	Codec Codec[T]
}

// Event returns value as an event. Set its ID or add to its Headers if you need to, and give it to
// [Tx.Publish], or to [Tx.PublishAt] for a delay.
func (t Typed[T]) Event(key string, value T) (Event, error) {
	if t.Codec.Encode == nil {
		return Event{}, Permanent(fmt.Errorf("millrace: publish %s: the codec has no Encode", t.Type))
	}
	payload, err := t.Codec.Encode(value)
	if err != nil {
		return Event{}, fmt.Errorf("millrace: publish %s: %w", t.Type, err)
	} else if payload == nil {
		payload = []byte{} // an empty message is no tombstone
	}
	e := Event{Topic: t.Topic, Key: key, Type: t.Type, Payload: payload, Headers: map[string]string{}}
	if t.Codec.ContentType != "" {
		e.Headers["content-type"] = t.Codec.ContentType
	}
	return e, nil
}

// Publish is [Tx.Publish] of [Typed.Event].
func (t Typed[T]) Publish(ctx context.Context, tx *Tx, key string, value T) error {
	e, err := t.Event(key, value)
	if err != nil {
		return err
	}
	return tx.Publish(ctx, e)
}

// Handler adapts fn for [Client.Handle] and [ByType]. A tombstone and an event of another type are
// [Permanent] errors. The text of the codec's error is left out, since it may quote the payload.
func (t Typed[T]) Handler(fn func(context.Context, *Tx, Event, T) error) func(context.Context, *Tx, Event) error {
	if fn == nil || t.Codec.Decode == nil {
		return nil // for Handle to refuse
	}
	return func(ctx context.Context, tx *Tx, e Event) error {
		if e.Type != t.Type {
			return Permanent(unknownTypeError(e.Type))
		}
		value, err := t.decode(e.Payload)
		if err != nil {
			return fmt.Errorf("millrace: the payload of %s is no %s: %w", t.Type, reflect.TypeFor[T](), err)
		}
		return fn(ctx, tx, e, value)
	}
}

// payloadError says what is wrong with a payload, and quotes none of it.
type payloadError string

func (e payloadError) Error() string { return string(e) }

// codecError keeps what its cause means, such as [Permanent], and shows only its type.
type codecError struct{ cause error }

func (e codecError) Unwrap() error { return e.cause }

func (e codecError) Error() string {
	cause := e.cause
	if marked, ok := errors.AsType[permanent](cause); ok {
		cause = marked.error
	}
	return fmt.Sprintf("the codec refused it with a %T", cause)
}

func (t Typed[T]) decode(payload []byte) (none T, _ error) {
	if payload == nil {
		return none, Permanent(payloadError("it is a tombstone"))
	}
	value, err := t.Codec.Decode(payload)
	if _, quotesNothing := errors.AsType[payloadError](err); err != nil && !quotesNothing {
		return none, codecError{err}
	}
	return value, err
}

// ByType joins handlers from [JSON.Handler] or [Typed.Handler] into one, so that an aggregate's events keep
// their order whatever their types. The first that takes an event's type gets it. An event that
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
