package messaging

import (
	"context"
	"reflect"
	"sync"
	"time"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// Origin mirrors millrace.Record.
type Origin struct {
	Partition int32
	Offset    int64
	Time      time.Time
	Source    string
}

// delivered is what a handler or its middleware was given. Nothing is worked out until it is asked for.
type delivered interface {
	find(e Event) (inboxstore.Delivery, bool)
}

type deliveredKey struct{}

// RecordOf finds the record of an event that was delivered with ctx.
func RecordOf(ctx context.Context, e Event) (Origin, bool) {
	given, found := ctx.Value(deliveredKey{}).(delivered)
	if !found {
		return Origin{}, false
	}
	d, found := given.find(e)
	if !found {
		return Origin{}, false
	}
	place := d.Place.V
	return Origin{Partition: place.Partition, Offset: place.Offset, Time: place.Time, Source: d.Headers[headerSource]}, d.Place.Valid
}

type deliveredAlone struct {
	topic    string
	delivery inboxstore.Delivery
}

// WithDelivery lets RecordOf find d.
func WithDelivery(ctx context.Context, topic string, d inboxstore.Delivery) context.Context {
	return context.WithValue(ctx, deliveredKey{}, &deliveredAlone{topic, d})
}

func (a *deliveredAlone) find(e Event) (inboxstore.Delivery, bool) {
	return a.delivery, e.ID == eventID(a.delivery) && couldBeOf(a.topic, e)
}

// couldBeOf allows for Watermill code, which has only a message's id to make an Event of.
func couldBeOf(topic string, e Event) bool { return e.Topic == "" || e.Topic == topic }

type deliveredBatch struct {
	topic      string
	deliveries []inboxstore.Delivery
	events     []Event
	indexed    sync.Once
	byID       map[string][]int
}

// DeliveredBatch is deliveries as a handler gets them, and the context in which RecordOf finds them.
// The caller must not change the slice of events.
func DeliveredBatch(ctx context.Context, topic string, deliveries []inboxstore.Delivery) (context.Context, []Event) {
	b := &deliveredBatch{topic: topic, deliveries: deliveries, events: make([]Event, len(deliveries))}
	for i, d := range deliveries {
		b.events[i] = DeliveredEvent(topic, d)
	}
	return context.WithValue(ctx, deliveredKey{}, b), b.events
}

func (b *deliveredBatch) find(e Event) (inboxstore.Delivery, bool) {
	b.indexed.Do(func() {
		b.byID = make(map[string][]int, len(b.events))
		for i, event := range b.events {
			b.byID[event.ID] = append(b.byID[event.ID], i)
		}
	})
	// Events of two sources can be equal in every field, but each was given a map of its own.
	namesakes := b.byID[e.ID]
	for _, i := range namesakes {
		if len(namesakes) == 1 || reflect.ValueOf(e.Headers).Pointer() == reflect.ValueOf(b.events[i].Headers).Pointer() {
			return b.deliveries[i], couldBeOf(b.topic, e)
		}
	}
	return inboxstore.Delivery{}, false
}
