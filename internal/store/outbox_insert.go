package store

import (
	"context"
	"strconv"
	"strings"
)

// preparedBatch bounds how many texts of the insert a connection keeps prepared.
const preparedBatch = 8

// NewEvent is the columns that a producer sets.
type NewEvent struct {
	ID, Topic, Key, Type string
	Headers              string // a JSON object
	Payload              []byte
}

// OutboxInsert returns the statement that adds events to the outbox, in order.
func (tx *Tx) OutboxInsert(events []NewEvent) (query string, args []any) {
	return tx.store.insertEvents(events)
}

// InsertIntoOutbox runs what OutboxInsert returned for that many events.
func (tx *Tx) InsertIntoOutbox(ctx context.Context, events int, query string, args []any) error {
	return tx.change(ctx, int64(events), "insert_outbox", query, args)
}

func (s *Store) insertEvents(events []NewEvent) (query string, args []any) {
	const columns = 6
	var text strings.Builder
	text.WriteString("INSERT INTO " + s.home.Load().qualify("millrace_outbox") + " (id, topic, aggregate_key, type, headers, payload) VALUES ")
	args = make([]any, 0, columns*len(events))
	for row, e := range events {
		separator := ",($"
		if row == 0 {
			separator = "($"
		}
		for column := 1; column <= columns; column++ {
			text.WriteString(separator)
			text.WriteString(strconv.Itoa(len(args) + column))
			separator = ",$"
		}
		text.WriteByte(')')
		args = append(args, e.ID, e.Topic, e.Key, e.Type, e.Headers, blob(e.Payload))
	}
	if len(events) > preparedBatch {
		return text.String(), args
	}
	return s.dialect.prepared(text.String()), args
}
