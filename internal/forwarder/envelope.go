package forwarder

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/fxamacker/cbor/v2"
	semconv "go.opentelemetry.io/otel/semconv/v1.44.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/telemetry"
)

// run is the payload of an envelope: events of one aggregate, in order, or events with no key. An envelope for
// each event would double the cost of forwarding.
type run struct {
	_          struct{} `cbor:",toarray"`
	Key        string
	Partitions int32
	Alone      bool
	Events     []runEvent
}

type runEvent struct {
	_                       struct{} `cbor:",toarray"`
	ID, Type, Stamp         string
	Position, CreatedMicros int64
	Headers                 map[string]string
	Payload                 sharedBytes
}

// sharedBytes decodes to a part of the encoded run, which nothing changes, and so saves a copy.
type sharedBytes []byte

func (b *sharedBytes) UnmarshalBinary(data []byte) error {
	*b = slices.Clip(data)
	return nil
}

// codec is the Marshaler of Watermill's forwarder, and encodes runs too. It is CBOR, because JSON takes
// six times as long over a large payload.
type codec struct {
	cbor.DecMode
	space *bytes.Buffer // that Marshal appends to. Unmarshal copies what it keeps of an envelope.
}

func newCodec() (codec, error) {
	// It reads only what it wrote, and must not refuse what the outbox holds.
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxMapPairs: math.MaxInt32}.DecMode()
	return codec{DecMode: mode}, err
}

func (c codec) Marshal(v any) ([]byte, error) {
	start := c.space.Len()
	err := cbor.MarshalToBuffer(v, c.space)
	return c.space.Bytes()[start:], err
}

// unpacker decorates the destination. It makes a message of each event in a run, and starts its span.
type unpacker struct {
	message.Publisher
	codec   codec
	service string
	tracer  trace.Tracer
}

// sendError is the destination's own error.
type sendError struct{ error }

func (u unpacker) Publish(topic string, runs ...*message.Message) error {
	for _, packed := range runs {
		if err := u.publishRun(topic, packed); err != nil {
			return sendError{err}
		}
	}
	return nil
}

func (u unpacker) publishRun(topic string, packed *message.Message) error {
	var r run
	if err := u.codec.Unmarshal(packed.Payload, &r); err != nil {
		return err
	}
	var spans []trace.Span
	err := errPanicked // unless Publish returns
	defer func() {
		for _, span := range spans {
			telemetry.End(span, err)
		}
	}()
	ctx := messaging.WithPlacement(packed.Context(), messaging.Placement{Key: r.Key, Partitions: r.Partitions, Alone: r.Alone})
	messages, all := make([]*message.Message, len(r.Events)), make([]message.Message, len(r.Events))
	for i, e := range r.Events {
		event := messaging.Event{ID: e.ID, Key: r.Key, Type: e.Type, Position: e.Position, Headers: e.Headers}
		msg := &all[i]
		msg.UUID, msg.Payload, msg.Metadata = e.ID, message.Payload(e.Payload), messaging.WireHeaders(event, u.service, time.UnixMicro(e.CreatedMicros))
		if e.Stamp != "" {
			msg.Metadata[order.Header] = e.Stamp
		}
		msg.SetContext(ctx)
		if e.Headers[messaging.HeaderTraceParent] != "" {
			traced, span := u.tracer.Start(telemetry.Extract(ctx, msg.Metadata), "send "+topic, trace.WithSpanKind(trace.SpanKindProducer),
				trace.WithAttributes(telemetry.OperationAttributes(semconv.MessagingOperationTypeSend, topic)...),
				trace.WithAttributes(telemetry.EventAttributes(e.ID, e.Type, r.Key)...))
			telemetry.Inject(traced, msg.Metadata)
			msg.SetContext(traced)
			spans = append(spans, span)
		}
		messages[i] = msg
	}
	err = u.Publisher.Publish(topic, messages...)
	return err
}
