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
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// chainTime is how long a chain goes on sending before its progress is recorded.
const chainTime = time.Second

// sendChain sends one run of rows after another, and stops at the first that is not acknowledged.
// Once stop has ended it starts no other.
func (f *Forwarder) sendChain(stop context.Context, o *outcome) {
	timeout, now := SendTimeout(f.Config.Lease), time.Now()
	allowed := min(chainTime, o.chain.LeasedAt.Add(timeout).Sub(now))
	if allowed < 0 {
		f.Telemetry.Quiet.Warn("a claim took over a third of forwarder.lease, and was given back", "lease", f.Config.Lease)
	}
	lastStart := now.Add(allowed)
	ctx, cancel := context.WithDeadline(context.Background(), lastStart.Add(timeout))
	defer cancel()
	var err error
	// After a refusal, runs start again from one row and double, up to half of what was refused. That
	// one row goes even if the time is up, or a slow refusal would be all that each claim achieves.
	rows, refused := o.chain.Rows, false
	for next, most := len(rows), len(rows); err == nil && o.sent < len(rows) && stop.Err() == nil && (refused || now.Before(lastStart)); {
		run, began := rows[o.sent:min(o.sent+next, len(rows))], now
		run, err = f.sendRun(ctx, run)
		now = time.Now()
		o.slowestSend = max(o.slowestSend, now.Sub(began))
		if refused = errors.Is(err, messaging.ErrRunRefused); refused { // nothing of it was written
			next, most, err = 1, len(run)/2, nil
		} else if err == nil {
			o.sent, next = o.sent+len(run), min(2*next, most)
			for i := range run {
				f.Telemetry.Metrics.SendDelay.Observe(now.Sub(run[i].CreatedAt).Seconds())
			}
		}
	}
	if o.err = err; errors.Is(err, messaging.ErrUntried) {
		o.err = nil
		f.Telemetry.Quiet.Warn("an event got no turn to be sent; trying again", "topic", rows[0].Topic)
	}
}

// sendRun sends as many of the first rows as fit one batch, and returns those.
func (f *Forwarder) sendRun(ctx context.Context, rows []outboxstore.Row) (run []outboxstore.Row, err error) {
	var (
		records []messaging.Record
		spans   []trace.Span
	)
	defer func() {
		for _, span := range spans {
			telemetry.End(span, err)
		}
	}()
	for room := f.Destination.RunBytes(); len(records) < len(rows); {
		row := &rows[len(records)]
		record, err := f.recordOf(row)
		if room -= record.Bytes; len(records) > 0 && (err != nil || room < 0) {
			break // a bad row fails when it comes first
		} else if err != nil {
			return nil, err
		}
		if headers := record.Message.Metadata; headers[messaging.HeaderTraceParent] != "" {
			traced, span := f.Telemetry.Tracer.Start(telemetry.Extract(ctx, headers), "send "+row.Topic, trace.WithSpanKind(trace.SpanKindProducer),
				trace.WithAttributes(attribute.String("messaging.destination.name", row.Topic), attribute.String("messaging.message.id", row.ID)))
			telemetry.Inject(traced, headers)
			if spans = append(spans, span); len(rows) == 1 || room < 0 {
				ctx = traced // for a transport's publisher
			}
		}
		records = append(records, record)
	}
	return rows[:len(records)], f.Destination.Send(ctx, records...)
}

func (f *Forwarder) recordOf(row *outboxstore.Row) (messaging.Record, error) {
	own, err := decodeHeaders(row.Headers)
	if err != nil {
		return messaging.Record{}, err
	}
	event := messaging.Event{ID: row.ID, Key: row.Key, Type: row.Type, Position: row.Position, Headers: own}
	msg := &message.Message{UUID: row.ID, Payload: row.Payload, Metadata: messaging.WireHeaders(event, f.Service, row.CreatedAt)}
	size, err := messaging.CheckSize(event, row.PayloadBytes, msg.Metadata, f.MaxMessageBytes)
	return messaging.Record{Topic: row.Topic, Key: row.Key, Message: msg, Bytes: size, RefusedAlone: row.ErrorClass == classRefused}, err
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
