package messaging

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	wsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/store"
	delayedstore "github.com/millrace/millrace/internal/store/delayed"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// rowsPerInsert keeps a statement well inside both databases' limits.
const rowsPerInsert = 200

// untyped is the type of a message that names none, since CloudEvents and the outbox both require one.
const untyped = "watermill.message"

// Outbox writes one service's events.
type Outbox struct {
	Service         string
	MaxMessageBytes int
	// Cause gives an id to each event that has none.
	Cause *Cause
}

// outgoing is a message of our own making on its way into the outbox. All its metadata becomes headers,
// so the row's other columns lie beside it.
type outgoing struct {
	*message.Message
	topic, key, kind string
	// due is zero unless it is a delayed event.
	due time.Time
}

// PublishEvents inserts all the events or none.
func (o Outbox) PublishEvents(ctx context.Context, tx *store.Tx, events []Event) error {
	return o.publish(ctx, tx, len(events), func(i int) (outgoing, error) { return fromEvent(events[i]) })
}

// Publish inserts all the messages or none, each under the key that key gives it. It does not change them.
func (o Outbox) Publish(ctx context.Context, tx *store.Tx, topic string, key kafka.GeneratePartitionKey, messages ...*message.Message) error {
	return o.publish(ctx, tx, len(messages), func(i int) (outgoing, error) { return fromMessage(topic, key, messages[i]) })
}

func fromEvent(e Event) (outgoing, error) {
	if e.Type == "" {
		return outgoing{}, errors.Join(CheckTopic(e.Topic), errNoType)
	}
	msg := &message.Message{UUID: e.ID, Payload: e.Payload, Metadata: ownHeaders(e.Headers)}
	return outgoing{Message: msg, topic: e.Topic, key: e.Key, kind: e.Type}, nil
}

func fromMessage(topic string, keyOf kafka.GeneratePartitionKey, theirs *message.Message) (outgoing, error) {
	key, err := keyOf(topic, theirs)
	if err != nil {
		return outgoing{}, err
	}
	msg := &message.Message{UUID: theirs.UUID, Payload: theirs.Payload, Metadata: ownHeaders(theirs.Metadata)}
	delete(msg.Metadata, metadataKey)
	delete(msg.Metadata, metadataType)
	msg.SetContext(theirs.Context())
	due, err := dueTime(theirs.Metadata, time.Now())
	return outgoing{Message: msg, topic: topic, key: key, kind: cmp.Or(theirs.Metadata[metadataType], theirs.Metadata[metadataName], untyped), due: due}, err
}

// KeyInMetadata returns the key that a message names by the convention of Millrace's own subscriber.
func KeyInMetadata(msg *message.Message) string { return msg.Metadata[metadataKey] }

// publish checks every message before it inserts the first, because it may need several statements.
func (o Outbox) publish(ctx context.Context, tx *store.Tx, count int, next func(i int) (outgoing, error)) error {
	all := make([]outgoing, count)
	for i := range all {
		var err error
		if all[i], err = next(i); err == nil {
			err = o.admit(ctx, all[i])
		}
		if err != nil {
			return fmt.Errorf("event %d of %d: %w", i+1, count, err)
		}
	}
	return write(ctx, tx, all)
}

// write stores messages that admit has passed.
func write(ctx context.Context, tx *store.Tx, all []outgoing) error {
	if err := tx.RequireSchema(ctx); err != nil {
		return err
	}
	for _, out := range all {
		if out.due.IsZero() {
			continue
		} else if err := delayedstore.Delay(ctx, tx, rowOf(out.topic, out.key, out.kind, out.Message), out.due); err != nil {
			return tx.Abort(err)
		}
	}
	all = slices.DeleteFunc(all, func(out outgoing) bool { return !out.due.IsZero() })
	if postponed, inBatch := tx.Postponed().(*Postponed); inBatch {
		return postponed.publish(ctx, tx, all)
	}
	return insertInOrder(ctx, tx, all)
}

// insertInOrder takes the aggregates' locks in one order, so that two calls cannot deadlock.
func insertInOrder(ctx context.Context, tx *store.Tx, all []outgoing) error {
	slices.SortStableFunc(all, func(a, b outgoing) int {
		return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.key, b.key))
	})
	for len(all) > 0 {
		n := 1
		for n < min(len(all), rowsPerInsert) && all[n].topic == all[0].topic {
			n++
		}
		if err := insert(ctx, tx, all[:n]); err != nil {
			return tx.Abort(err)
		}
		all = all[n:]
	}
	return nil
}

// admit checks out, and gives it an id and what its context, or else ctx, carries. Baggage never makes it too large: it is left behind.
func (o Outbox) admit(ctx context.Context, out outgoing) error {
	if err := out.check(); err != nil {
		return err
	}
	if out.UUID == "" {
		out.UUID = o.Cause.EventID(o.Service, out.topic, out.key, out.kind)
	}
	if own := out.Context(); own != context.Background() {
		ctx = own
	}
	_, ownBaggage := out.Metadata[telemetry.BaggageHeader]
	telemetry.Inject(ctx, out.Metadata)
	if !ownBaggage && out.Metadata[telemetry.BaggageHeader] != "" {
		if out.Metadata[headerBaggageMark] = baggageMark(out.Metadata); o.checkSize(out) != nil {
			delete(out.Metadata, telemetry.BaggageHeader)
			delete(out.Metadata, headerBaggageMark)
		}
	}
	return o.checkSize(out)
}

func (o Outbox) checkSize(out outgoing) error {
	largest := Event{ID: out.UUID, Key: out.key, Type: out.kind, Headers: out.Metadata, Position: math.MaxInt64}
	stamp := StampBytes
	if out.key == "" {
		stamp = 0
	}
	_, err := CheckSize(largest, len(out.Payload), stamp, o.Service, o.MaxMessageBytes)
	return err
}

// insert hands one topic's messages to a watermill-sql publisher that is bound to tx.
func insert(ctx context.Context, tx *store.Tx, batch []outgoing) error {
	// The publisher logs only its statement, with the payloads.
	publisher, err := wsql.NewPublisher(executor{ctx: ctx, tx: tx, rows: len(batch)},
		wsql.PublisherConfig{SchemaAdapter: schema{store: tx.Store(), batch: batch}}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	messages := make([]*message.Message, len(batch))
	for i, out := range batch {
		messages[i] = out.Message
	}
	return publisher.Publish(batch[0].topic, messages...)
}

// schema is the publishing half of a watermill-sql schema adapter; the other is never called.
type schema struct {
	wsql.SchemaAdapter
	store *store.Store
	batch []outgoing // has the key and the type of each message
}

func (s schema) InsertQuery(topic string, messages message.Messages) (wsql.Query, error) {
	rows := make([]outboxstore.NewEvent, len(messages))
	for i, msg := range messages {
		rows[i] = rowOf(topic, s.batch[i].key, s.batch[i].kind, msg)
	}
	query, args := outboxstore.InsertQuery(s.store, rows)
	return wsql.Query{Query: query, Args: args}, nil
}

func rowOf(topic, key, kind string, msg *message.Message) outboxstore.NewEvent {
	headers, _ := json.Marshal(msg.Metadata) // strings always encode
	return outboxstore.NewEvent{ID: msg.UUID, Topic: topic, Key: key, Type: kind, Headers: string(headers), Payload: msg.Payload}
}

// executor restores the caller's context, which watermill-sql's publisher drops. That
// publisher calls no other method.
type executor struct {
	wsql.ContextExecutor
	ctx  context.Context // the publisher has no parameter for it
	tx   *store.Tx
	rows int
}

func (e executor) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	return outboxstore.Insert(e.ctx, e.tx, e.rows, query, args)
}
