package outboxstore

import (
	"context"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/store"
)

// preparedBatch bounds how many texts of the insert a connection keeps prepared.
const preparedBatch = 8

// NewEvent is the columns that a producer sets.
type NewEvent struct {
	ID, Topic, Key, Type string
	Headers              string // a JSON object
	Payload              []byte
}

// InsertIntoOutbox runs what OutboxInsert returned for that many events.
func InsertIntoOutbox(ctx context.Context, tx *store.Tx, events int, query string, args []any) error {
	return tx.Change(ctx, int64(events), store.Built("insert_outbox", query), args...)
}

// OutboxInsert returns the statement that adds events to the outbox, in order.
func OutboxInsert(s *store.Store, events []NewEvent) (query string, args []any) {
	const columns = 6
	var text strings.Builder
	text.WriteString("INSERT INTO " + s.Qualify("millrace_outbox") + " (id, topic, aggregate_key, type, headers, payload) VALUES ")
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
		args = append(args, e.ID, e.Topic, e.Key, e.Type, e.Headers, store.Blob(e.Payload))
	}
	if len(events) > preparedBatch {
		return text.String(), args
	}
	return s.KeepPrepared(text.String()), args
}
