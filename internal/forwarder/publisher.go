package forwarder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/ThreeDotsLabs/watermill/message"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// parcel travels in a message's context, beside the envelope. The envelope is JSON, which
// would copy each payload twice, and a nack could not bring the error back.
type parcel struct {
	row *store.Row
	err error
}

type parcelKey struct{}

// wrap returns the message that Watermill's forwarder expects.
func wrap(ctx context.Context, p *parcel) *message.Message {
	// A legal topic needs no escaping.
	msg := message.NewMessage(p.row.ID, []byte(`{"destination_topic":"`+p.row.Topic+`"}`))
	msg.SetContext(context.WithValue(ctx, parcelKey{}, p))
	return msg
}

// publisher is where Watermill's forwarder hands each unwrapped message.
type publisher struct{ *Forwarder }

func (p publisher) Publish(topic string, messages ...*message.Message) error {
	for _, msg := range messages {
		parcel := msg.Context().Value(parcelKey{}).(*parcel) // wrap set it
		if parcel.err = p.send(topic, msg, parcel.row); parcel.err != nil {
			return parcel.err
		}
	}
	return nil
}

func (publisher) Close() error { return nil }

func (p publisher) send(topic string, msg *message.Message, row *store.Row) (err error) {
	event := messaging.Event{ID: row.ID, Key: row.Key, Type: row.Type, Position: row.Position}
	if !utf8.ValidString(row.Headers) { // SQLite cannot refuse them, and decoding would change them
		return errors.New("the row's headers are not UTF-8")
	} else if row.Headers != "{}" {
		if err := json.Unmarshal([]byte(row.Headers), &event.Headers); err != nil {
			return fmt.Errorf("the row's headers: %w", err)
		}
	}
	msg.UUID, msg.Payload, msg.Metadata = row.ID, row.Payload, messaging.WireHeaders(event, p.Service, row.CreatedAt)
	if err := messaging.CheckSize(event, row.PayloadBytes, msg.Metadata, p.MaxMessageBytes); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), SendTimeout(p.Config.Lease))
	defer cancel()
	if event.Headers[messaging.HeaderTraceParent] != "" {
		var span trace.Span
		ctx, span = p.Telemetry.Tracer.Start(telemetry.Extract(ctx, event.Headers), "send "+topic, trace.WithSpanKind(trace.SpanKindProducer),
			trace.WithAttributes(attribute.String("messaging.destination.name", topic), attribute.String("messaging.message.id", row.ID)))
		defer func() { telemetry.End(span, err) }()
		telemetry.Inject(ctx, msg.Metadata)
	}
	return p.Destination.Send(ctx, messaging.Record{Topic: topic, Key: row.Key, Message: msg, LastError: row.LastError})
}
