package messaging

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wsql "github.com/ThreeDotsLabs/watermill-sql/v3/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/store"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// rowsPerInsert keeps a statement well inside both databases' limits.
const rowsPerInsert = 200

// Outbox writes one service's events.
type Outbox struct {
	Service         string
	MaxMessageBytes int
}

// Publish inserts all the events or none, through watermill-sql's publisher bound to tx.
func (o Outbox) Publish(ctx context.Context, tx *store.Tx, events []Event) error {
	rows := make([]outboxstore.NewEvent, len(events))
	for i, e := range events {
		var err error
		if rows[i], err = o.row(ctx, e); err != nil {
			return fmt.Errorf("event %d of %d: %w", i+1, len(events), err)
		}
	}
	if err := tx.RequireSchema(ctx); err != nil {
		return err
	}
	// Two calls that take their aggregates' locks in one order cannot deadlock.
	slices.SortStableFunc(rows, func(a, b outboxstore.NewEvent) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Key, b.Key))
	})
	for len(rows) > 0 {
		n := 1
		for n < min(len(rows), rowsPerInsert) && rows[n].Topic == rows[0].Topic {
			n++
		}
		if err := insert(ctx, tx, rows[:n]); err != nil {
			return tx.Abort(err)
		}
		rows = rows[n:]
	}
	return nil
}

func (o Outbox) row(ctx context.Context, e Event) (outboxstore.NewEvent, error) {
	if err := e.check(); err != nil {
		return outboxstore.NewEvent{}, err
	}
	if e.ID == "" {
		e.ID = uuid.Must(uuid.NewV7()).String()
	}
	e.Headers, e.Position = ownHeaders(e.Headers), math.MaxInt64
	o.addContext(ctx, e)
	if err := o.checkSize(e); err != nil {
		return outboxstore.NewEvent{}, err
	}
	headers, err := json.Marshal(e.Headers)
	return outboxstore.NewEvent{ID: e.ID, Topic: e.Topic, Key: e.Key, Type: e.Type, Headers: string(headers), Payload: e.Payload}, err
}

// addContext adds what ctx carries to e's headers. Baggage never makes an event too large: it is left behind.
func (o Outbox) addContext(ctx context.Context, e Event) {
	_, own := e.Headers[telemetry.BaggageHeader]
	telemetry.Inject(ctx, e.Headers)
	if own || e.Headers[telemetry.BaggageHeader] == "" {
		return
	}
	if e.Headers[headerBaggageMark] = baggageMark(e.Headers); o.checkSize(e) != nil {
		delete(e.Headers, telemetry.BaggageHeader)
		delete(e.Headers, headerBaggageMark)
	}
}

func (o Outbox) checkSize(e Event) error {
	longestTime := time.UnixMicro(1)
	_, err := CheckSize(e, len(e.Payload), WireHeaders(e, o.Service, longestTime), o.MaxMessageBytes)
	return err
}

// The metadata in which a row's columns pass through watermill-sql.
const (
	columnKey     = "aggregate_key"
	columnType    = "type"
	columnHeaders = "headers"
)

func insert(ctx context.Context, tx *store.Tx, rows []outboxstore.NewEvent) error {
	publisher, err := wsql.NewPublisher(executor{ctx: ctx, tx: tx, rows: len(rows)},
		wsql.PublisherConfig{SchemaAdapter: schema{tx: tx}}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	messages := make([]*message.Message, len(rows))
	for i, row := range rows {
		messages[i] = &message.Message{
			UUID: row.ID, Payload: row.Payload,
			Metadata: message.Metadata{columnKey: row.Key, columnType: row.Type, columnHeaders: row.Headers},
		}
	}
	return publisher.Publish(rows[0].Topic, messages...)
}

// schema is the publishing half of a watermill-sql schema adapter; the other is never called.
type schema struct {
	wsql.SchemaAdapter
	tx *store.Tx
}

func (s schema) InsertQuery(topic string, messages message.Messages) (wsql.Query, error) {
	rows := make([]outboxstore.NewEvent, len(messages))
	for i, msg := range messages {
		rows[i] = outboxstore.NewEvent{
			ID: msg.UUID, Topic: topic, Payload: msg.Payload,
			Key: msg.Metadata[columnKey], Type: msg.Metadata[columnType], Headers: msg.Metadata[columnHeaders],
		}
	}
	query, args := outboxstore.OutboxInsert(s.tx.Store(), rows)
	return wsql.Query{Query: query, Args: args}, nil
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
	return driver.RowsAffected(e.rows), outboxstore.InsertIntoOutbox(e.ctx, e.tx, e.rows, query, args) // see the type
}
