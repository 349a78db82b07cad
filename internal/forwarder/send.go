package forwarder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/ThreeDotsLabs/watermill/message"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
)

// chainTime is how long a chain goes on sending before its progress is recorded.
const chainTime = time.Second

// sendChain sends rows one after another, and stops at the first that is not acknowledged.
// Once stop has ended it starts no other.
func (s *subscriber) sendChain(stop context.Context, o *outcome) {
	timeout, now := SendTimeout(s.Config.Lease), time.Now()
	allowed := min(chainTime, o.chain.LeasedAt.Add(timeout).Sub(now))
	if allowed < 0 {
		s.Telemetry.Quiet.Warn("a claim took over a third of forwarder.lease, and was given back", "lease", s.Config.Lease)
	}
	lastStart := now.Add(allowed)
	ctx, cancel := context.WithDeadline(context.Background(), lastStart.Add(timeout))
	defer cancel()
	var err error
	for err == nil && o.sent < len(o.chain.Rows) && stop.Err() == nil && now.Before(lastStart) {
		row, began := &o.chain.Rows[o.sent], now
		err = s.sendRow(ctx, row)
		now = time.Now()
		if o.slowestSend = max(o.slowestSend, now.Sub(began)); err == nil {
			o.sent++
			s.Telemetry.Metrics.SendDelay.Observe(now.Sub(row.CreatedAt).Seconds())
		}
	}
	if errors.Is(err, messaging.ErrUntried) || (errors.Is(err, messaging.ErrUnanswered) && !s.link.probe(stop)) {
		err = nil // not the row's fault
	}
	o.err = err
}

func (f *Forwarder) sendRow(ctx context.Context, row *store.Row) (err error) {
	own, err := decodeHeaders(row.Headers)
	if err != nil {
		return err
	}
	event := messaging.Event{ID: row.ID, Key: row.Key, Type: row.Type, Position: row.Position, Headers: own}
	msg := &message.Message{UUID: row.ID, Payload: row.Payload, Metadata: messaging.WireHeaders(event, f.Service, row.CreatedAt)}
	if err := messaging.CheckSize(event, row.PayloadBytes, msg.Metadata, f.MaxMessageBytes); err != nil {
		return err
	}
	if own[messaging.HeaderTraceParent] != "" {
		var span trace.Span
		ctx, span = f.Telemetry.Tracer.Start(telemetry.Extract(ctx, own), "send "+row.Topic, trace.WithSpanKind(trace.SpanKindProducer),
			trace.WithAttributes(attribute.String("messaging.destination.name", row.Topic), attribute.String("messaging.message.id", row.ID)))
		defer func() { telemetry.End(span, err) }()
		telemetry.Inject(ctx, msg.Metadata)
	}
	return f.Destination.Send(ctx, messaging.Record{Topic: row.Topic, Key: row.Key, Message: msg, LastError: row.LastError})
}

func decodeHeaders(text string) (map[string]string, error) {
	if text == "{}" {
		return nil, nil
	} else if !utf8.ValidString(text) { // SQLite cannot refuse them, and decoding would change them
		return nil, errors.New("the row's headers are not UTF-8")
	}
	var headers map[string]string
	if err := json.Unmarshal([]byte(text), &headers); err != nil {
		return nil, fmt.Errorf("the row's headers: %w", err)
	}
	return headers, nil
}
