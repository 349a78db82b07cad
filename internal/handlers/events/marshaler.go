package events

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ThreeDotsLabs/watermill/message"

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

// RouteOf is for Watermill's cqrs, which passes events untyped. What is no Contract has the zero Route.
func RouteOf(event any) Route {
	if contract, ok := event.(Contract); ok {
		return contract.Route()
	}
	return Route{}
}

// Key keeps the events of one application in order.
func Key(_ string, msg *message.Message) (string, error) {
	return msg.Metadata.Get("partitionkey"), nil
}

// Marshaler is the cqrs marshaler for contracts. It lets only valid ones pass, in either direction.
type Marshaler struct{}

// Marshal makes an event's ID from its type and its application, since each type happens once to an
// application. Published twice, it is still one event to an inbox.
func (Marshaler) Marshal(event any) (*message.Message, error) {
	contract, err := validate(event)
	if err != nil {
		return nil, fmt.Errorf("invalid %T: %w", event, err)
	}
	payload, err := json.Marshal(event)
	if err != nil {
		return nil, fmt.Errorf("encode %T: %w", event, err)
	}
	name, application := contract.Route().Type, contract.About().ApplicationID
	msg := message.NewMessage(name+":"+application, payload)
	msg.Metadata = message.Metadata{"type": name, "partitionkey": application, "content-type": "application/json"}
	return msg, nil
}

// Unmarshal ignores fields that it does not know, so that a producer can be upgraded first.
// An invalid event is parked at once, since trying again cannot mend it.
func (m Marshaler) Unmarshal(msg *message.Message, event any) error {
	err := json.Unmarshal(msg.Payload, event)
	if err == nil {
		_, err = validate(event)
	}
	if err != nil {
		return millrace.Permanent(fmt.Errorf("invalid %s: %w", m.Name(event), err))
	}
	return nil
}

// Name returns the type of a contract.
func (Marshaler) Name(event any) string { return RouteOf(event).Type }

// NameFromMessage returns the type of a delivered event.
func (Marshaler) NameFromMessage(msg *message.Message) string { return msg.Metadata.Get("type") }

func validate(event any) (Contract, error) {
	contract, ok := event.(Contract)
	if !ok {
		return nil, errors.New("it is not a Contract")
	} else if fact := contract.About(); fact.ApplicationID == "" || fact.At.IsZero() {
		return nil, errors.New("application_id and at are required")
	}
	return contract, contract.validate()
}
