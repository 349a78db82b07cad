package forwarder

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/ThreeDotsLabs/watermill/components/forwarder"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/order"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// chainTime is how long a chain goes on sending before its progress is recorded.
const chainTime = time.Second

var errPanicked = errors.New("the send panicked; the forwarder's log has the stack")

// deliver delivers the chains of one claim side by side, and reports each one's outcome.
func (s *subscriber) deliver(chains []outboxstore.Chain) {
	timeout, now := SendTimeout(s.Config.Lease), time.Now()
	allowed := min(chainTime, chains[0].LeasedAt.Add(timeout).Sub(now))
	if allowed < 0 {
		s.Telemetry.Quiet.Warn("a claim took over a third of forwarder.lease, and was given back", "lease", s.Config.Lease)
	}
	lastStart := now.Add(allowed)
	ctx, cancel := context.WithDeadline(context.Background(), lastStart.Add(timeout))
	defer cancel()
	var delivering sync.WaitGroup
	defer delivering.Wait()
	var bundles [][]outboxstore.Chain
	if s.Destination.RunBytes() > 0 {
		bundles, chains = bundle(chains)
	}
	for _, bundled := range bundles {
		delivering.Go(func() { s.deliverBundle(ctx, lastStart, bundled) })
	}
	for _, chain := range chains {
		delivering.Go(func() { s.outcomes <- s.deliverChain(ctx, lastStart, chain) })
	}
}

// deliverChain delivers one run of rows after another, and stops at the first that is not acknowledged.
// After lastStart, or once the subscription has ended, it starts no other.
func (s *subscriber) deliverChain(ctx context.Context, lastStart time.Time, chain outboxstore.Chain) outcome {
	o, now := outcome{chain: chain}, time.Now()
	partitions, err := s.placer.partitionsOf(ctx, chain)
	o.err = err
	// After a refusal, runs start again from one row and double, up to half of what was refused. That
	// one row goes even if the time is up, or a slow refusal would be all that each claim achieves.
	rows, refused := chain.Rows, false
	for next, most := len(rows), len(rows); o.err == nil && o.sent < len(rows) && s.stop.Err() == nil && (refused || now.Before(lastStart)); {
		began := now
		run, err := s.deliverRun(ctx, partitions, rows[o.sent:min(o.sent+next, len(rows))])
		now = time.Now()
		o.slowestSend = max(o.slowestSend, now.Sub(began))
		if refused = errors.Is(err, messaging.ErrRunRefused); refused { // nothing of it was written
			next, most = 1, len(run)/2
		} else if o.err = err; err == nil {
			o.sent, next = o.sent+len(run), min(2*next, most)
			for i := range run {
				s.Telemetry.Metrics.SendDelay.Observe(now.Sub(run[i].CreatedAt).Seconds())
			}
		}
	}
	if errors.Is(o.err, messaging.ErrUntried) {
		s.Telemetry.Quiet.Warn("an event got no turn to be sent; trying again", "topic", rows[0].Topic, "error", o.err)
		o.err = nil
	}
	return o
}

// deliverRun makes one message of as many of the first rows as fit a record batch. It returns those rows,
// and nil if the message was acked.
func (s *subscriber) deliverRun(ctx context.Context, partitions int32, rows []outboxstore.Row) ([]outboxstore.Row, error) {
	head := &rows[0]
	packed := run{Key: head.Key, Partitions: partitions, Alone: head.ErrorClass == classRefused, Events: make([]runEvent, 0, len(rows))}
	codec, limit, total := s.codec, s.Destination.RunBytes(), 0
	for i := range rows {
		event, size, err := s.eventOf(&rows[i])
		if i > 0 && (err != nil || total+size > limit) {
			break // a bad row fails when it comes first
		} else if err != nil {
			return nil, err
		}
		packed.Events, total = append(packed.Events, event), total+size-messaging.BatchOverhead // the next size counts it again
	}
	codec.space = s.buffers.Get().(*bytes.Buffer)
	defer s.buffers.Put(codec.space)
	codec.space.Reset()
	codec.space.Grow(total)
	payload, err := codec.Marshal(packed)
	if err != nil {
		return nil, err
	}
	msg := &message.Message{UUID: head.ID, Payload: payload}
	msg.SetContext(ctx)
	waiting := &delivery{to: s.messages}
	// Only this publisher can make the envelope that Watermill's forwarder opens.
	err = forwarder.NewPublisher(waiting, forwarder.PublisherConfig{ForwarderTopic: outboxTopic, Marshaler: codec}).Publish(head.Topic, msg)
	if err == nil {
		err = waiting.await()
	}
	return rows[:len(packed.Events)], err
}

func (s *subscriber) eventOf(row *outboxstore.Row) (event runEvent, size int, err error) {
	headers, err := decodeHeaders(row.Headers)
	if err != nil {
		return event, 0, err
	}
	// An older build left no room for the stamp. Its event goes over the limit, or without one if Kafka refuses that.
	size, err = messaging.CheckSize(messaging.Event{ID: row.ID, Key: row.Key, Type: row.Type, Position: row.Position, Headers: headers},
		row.PayloadBytes, 0, s.Service, s.MaxMessageBytes)
	event = runEvent{ID: row.ID, Type: row.Type, Position: row.Position, CreatedMicros: row.CreatedAt.UnixMicro(), Headers: headers, Payload: row.Payload}
	if row.Key == "" && !row.Replayed {
		return event, size, err
	}
	if size += messaging.StampBytes; size <= s.MaxMessageBytes || row.ErrorClass != classRefused {
		event.Stamp = row.Encode(row.Topic, row.Key, row.ID)
		size -= order.LongestHeader - len(event.Stamp)
	}
	return event, size, err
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

// delivery is one envelope's way through the subscription's channel.
type delivery struct {
	to       chan<- *message.Message
	envelope *message.Message
	cause    error // of a nack, which has none itself
}

type deliveryKey struct{}

func (d *delivery) Publish(_ string, envelopes ...*message.Message) error {
	d.envelope = envelopes[0]
	d.envelope.SetContext(context.WithValue(d.envelope.Context(), deliveryKey{}, d))
	d.to <- d.envelope
	return nil
}

func (*delivery) Close() error { return nil }

func (d *delivery) await() error {
	select {
	case <-d.envelope.Acked():
		return nil
	case <-d.envelope.Nacked():
		return cmp.Or(d.cause, errPanicked) // the router nacks after a panic, which passes keepError by
	}
}

// keepError is middleware that keeps the reason for a nack, without the words that Watermill puts before it.
func keepError(next message.HandlerFunc) message.HandlerFunc {
	return func(envelope *message.Message) ([]*message.Message, error) {
		produced, err := next(envelope)
		d := envelope.Context().Value(deliveryKey{}).(*delivery) // Publish set it
		d.cause = err
		if failed, ok := errors.AsType[sendError](err); ok {
			d.cause = failed.error
		}
		return produced, err
	}
}
