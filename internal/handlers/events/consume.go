package events

import (
	"context"
	"fmt"

	"github.com/millrace/millrace"
)

// Handler is a service's reaction to one type of event.
type Handler struct {
	route  Route
	handle func(context.Context, *millrace.Tx, millrace.Event) error
}

// On returns a handler that calls fn with each valid E. An invalid one is parked at once,
// since trying again cannot mend it.
func On[E Contract](fn func(context.Context, *millrace.Tx, E) error) Handler {
	var contract E
	route := contract.Route()
	return Handler{route, func(ctx context.Context, tx *millrace.Tx, raw millrace.Event) error {
		event, err := decode[E](raw.Payload)
		if err != nil {
			return millrace.Permanent(fmt.Errorf("invalid %s: %w", route.Type, err))
		}
		return fn(ctx, tx, event)
	}}
}

// Consume registers all of a service's handlers behind its inbox and its middleware. Those of one topic
// share a subscription, which keeps an application's events in order. Other types are passed over.
func Consume(client *millrace.Client, service string, handlers ...Handler) error {
	topics := map[string]dispatcher{}
	for _, handler := range handlers {
		topics[handler.route.Topic] = append(topics[handler.route.Topic], handler)
	}
	guarded := millrace.HandlerMiddleware(stack(service)...)
	for topic, d := range topics {
		if err := client.Handle(service, topic, d.dispatch, guarded); err != nil {
			return err
		}
	}
	return nil
}

type dispatcher []Handler

func (d dispatcher) dispatch(ctx context.Context, tx *millrace.Tx, event millrace.Event) error {
	for _, handler := range d {
		if handler.route.Type != event.Type {
			continue
		}
		if err := handler.handle(ctx, tx, event); err != nil {
			return err
		}
	}
	return nil
}
